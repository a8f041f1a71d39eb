"""Builds gpugraph out of tree and installs it into a private copy of PostgreSQL.

PostgreSQL finds its share and lib directories relative to its own executable, so a copied `postgres` plus
symbolic links is a complete installation that needs no root and changes nothing on the system.
"""

import contextlib
import fcntl
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PG_CONFIG = shutil.which(os.environ.get("PG_CONFIG") or "pg_config") or "pg_config"
MAKE_VARIABLES = ("CC", "CUDA", "CUDA_ARCHS", "FAULTS", "SANITIZE", "WERROR")
SELF_LOCATING_PROGRAMS = ("postgres", "initdb", "pg_ctl", "pg_config")


@functools.cache
def get_pg_config(option: str) -> str:
    return subprocess.check_output([PG_CONFIG, f"--{option}"], text=True).strip()


def run_command(command: Iterable[str | Path], **options: Any) -> str:
    """Runs a command and returns its output. A nonzero exit status raises RuntimeError with the output."""
    arguments = [str(part) for part in command]
    process: subprocess.CompletedProcess[str] = subprocess.run(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    if process.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{process.stdout}")
    return process.stdout


@contextlib.contextmanager
def create_readable_temporary_directory() -> Iterator[Path]:
    """A temporary directory that the server can access when it runs as another user."""
    with tempfile.TemporaryDirectory(prefix="gpugraph-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


def detect_gpu_architectures() -> list[int]:
    """The compute capabilities of this machine's GPUs, in the format of CUDA_ARCHS."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    output = subprocess.run(query, capture_output=True, text=True).stdout
    return sorted({int(major + minor) for major, minor in re.findall(r"^(\d+)\.(\d)$", output, re.MULTILINE)})


def get_make_variables(**overrides: str) -> dict[str, str]:
    """From the environment, unless overridden. By default only code that this machine can run is built."""
    values = {name: os.environ.get(name) for name in MAKE_VARIABLES} | overrides
    variables = {name: value for name, value in values.items() if value}
    if variables.get("CUDA") == "no":
        variables.pop("CUDA_ARCHS", None)
    elif "CUDA_ARCHS" not in variables:
        if architectures := detect_gpu_architectures():
            variables["CUDA_ARCHS"] = " ".join(map(str, architectures))
        else:
            variables.setdefault("CUDA", "no")
    return variables


def get_build_variant(variables: Mapping[str, str]) -> str:
    """A directory name for each choice of make variables that changes the objects."""
    architectures = re.sub(r"\W+", "_", variables.get("CUDA_ARCHS", ""))
    parts = ["cpu" if variables.get("CUDA") == "no" else f"sm{architectures}"]
    parts += [name.lower() for name in ("FAULTS", "SANITIZE") if name in variables]
    parts += [Path(variables["CC"]).name] if "CC" in variables else []
    return "-".join(parts)


def install_extension(variables: dict[str, str], destination: Path) -> None:
    """The engine does not depend on PostgreSQL, so all versions share its objects."""
    variant = ROOT / "build" / get_build_variant(variables)
    major = re.findall(r"\d+", get_pg_config("version"))[0]
    directory = variant / f"pg{major}-{zlib.crc32(get_pg_config('bindir').encode()) & 0xFFFF:04x}"
    directory.mkdir(parents=True, exist_ok=True)
    make = ["make", "-s", f"--directory={directory}", f"--file={ROOT}/Makefile", f"PG_CONFIG={PG_CONFIG}"]
    make += [f"{name}={value}" for name, value in (variables | {"ENGINE_BUILD": variant / "engine"}).items()]
    # An enclosing `make test` must not pass on its job server or its variables.
    excluded_names = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", *MAKE_VARIABLES)
    environment = {name: value for name, value in os.environ.items() if name not in excluded_names}

    with open(variant / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Progress and compiler messages go to standard error, which leaves standard output to the caller.
        if subprocess.run([*make, f"-j{len(os.sched_getaffinity(0))}"], env=environment, stdout=2).returncode:
            raise RuntimeError(f"The build in {directory} failed.")
        run_command([*make, "install", f"DESTDIR={destination}"], env=environment, umask=0o022)


def link_missing_entries(original: Path, copy: Path) -> None:
    """Adds to `copy` a link to each entry that only `original` has, skipping any installed gpugraph."""
    copy.mkdir(parents=True, exist_ok=True)
    for entry in original.iterdir():
        destination = copy / entry.name
        if "gpugraph" in entry.name or destination.is_symlink():
            continue
        if destination.is_dir():
            link_missing_entries(entry, destination)
        elif not destination.exists():
            destination.symlink_to(entry)


class Installation:
    def __init__(self, prefix: Path, variables: dict[str, str]) -> None:
        self.prefix = prefix
        self.variables = variables
        self.bindir = self.get_directory("bindir")

    def get_directory(self, option: str) -> Path:
        """The private copy's equivalent of `pg_config --<option>`."""
        return self.prefix / get_pg_config(option).lstrip("/")

    def add_postgres(self) -> None:
        self.bindir.mkdir(parents=True, exist_ok=True)
        for program in SELF_LOCATING_PROGRAMS:
            shutil.copy(Path(get_pg_config("bindir"), program), self.bindir)
        options = ["bindir", "sharedir", "pkglibdir", "includedir-server"]
        # A self-contained build finds its shared libraries relative to bin; a system one has them on the path.
        if Path(get_pg_config("libdir")).parent == Path(get_pg_config("bindir")).parent:
            options.append("libdir")
        for option in sorted(options, key=get_pg_config, reverse=True):
            link_missing_entries(Path(get_pg_config(option)), self.get_directory(option))
        for directory, _, _ in os.walk(self.prefix):
            os.chmod(directory, 0o755)
        if run_command([self.bindir / "pg_config", "--sharedir"]).strip() == get_pg_config("sharedir"):
            self.rewrite_padded_paths()

    def wrap_engine(self, command: str) -> None:
        """Makes every engine start under another program, such as compute-sanitizer."""
        engine = self.get_directory("pkglibdir") / "gpugraph-engine"
        wrapped = engine.rename(engine.with_suffix(".wrapped"))
        engine.write_text(f"#!/bin/sh\nexec {command} {wrapped}\n")
        engine.chmod(0o755)

    def rewrite_padded_paths(self) -> None:
        """Conda overwrites long placeholder paths and pads them with zeros, which disables PostgreSQL's own
        relocation. The padding is long enough to rewrite them again."""
        server = self.bindir / "postgres"
        image = server.read_bytes()
        for option in ("sharedir", "pkglibdir"):
            new_path = os.fsencode(self.get_directory(option)) + b"\0"
            image = image.replace(os.fsencode(get_pg_config(option)).ljust(len(new_path), b"\0"), new_path)
        server.write_bytes(image)


@contextlib.contextmanager
def create_temporary_installation(**overrides: str) -> Iterator[Installation]:
    """Yields an Installation. Make variables come from the environment unless given: FAULTS="1"."""
    variables = get_make_variables(**overrides)
    with create_readable_temporary_directory() as prefix:
        # Installing comes first, so that it cannot write through a link into the real installation.
        install_extension(variables, prefix)
        installation = Installation(prefix, variables)
        installation.add_postgres()
        if wrapper := os.environ.get("GPUGRAPH_ENGINE_WRAPPER"):
            installation.wrap_engine(wrapper)
        yield installation


if __name__ == "__main__":
    # pytest captures a fixture's output, so run-tests builds here first, where the progress is visible.
    try:
        with create_readable_temporary_directory() as scratch_directory:
            install_extension(get_make_variables(), scratch_directory)
    except RuntimeError as error:
        sys.exit(str(error))
