"""Builds and runs the tests of test/primitives, which call the kernels directly and need no server."""

import fcntl
import os
import re
import subprocess

import pytest

from installation import MAKE_VARIABLES, PG_CONFIG, ROOT, get_build_variant, get_make_variables, run_command
from support.modes import run_in_all_modes

EXIT_SKIPPED = 77
TIMEOUT_SECONDS = 600


@pytest.fixture(scope="module")
def program():
    """Linked from the engine objects that scripts/installation.py builds."""
    variables = get_make_variables()
    variant_directory = ROOT / "build" / get_build_variant(variables)
    engine_directory = variant_directory / "engine"
    engine_directory.mkdir(parents=True, exist_ok=True)
    variables |= {"ENGINE_BUILD": engine_directory, "PG_CONFIG": PG_CONFIG}
    make = [
        "make",
        "-s",
        f"-j{len(os.sched_getaffinity(0))}",
        "-C",
        engine_directory,
        "-f",
        ROOT / "Makefile",
    ]
    make += [f"{name}={value}" for name, value in variables.items()]
    excluded_names = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", *MAKE_VARIABLES)
    environment = {name: value for name, value in os.environ.items() if name not in excluded_names}
    with open(variant_directory / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run_command([*make, "primitive-tests"], env=environment)
    return engine_directory / "primitive-tests"


def list_defined_tests():
    sources = "".join(path.read_text() for path in (ROOT / "test/primitives").glob("*.c"))
    return set(re.findall(r"^static void (test_\w+)\(", sources, re.MULTILINE))


@run_in_all_modes
def test_primitives_match_their_oracles(program, mode):
    # Spinning threads are very slow when there are more of them than free cores.
    environment = os.environ | {"OMP_WAIT_POLICY": "passive"}
    process = subprocess.run(
        [program, mode], capture_output=True, text=True, env=environment, timeout=TIMEOUT_SECONDS
    )
    if process.returncode == EXIT_SKIPPED:
        pytest.skip(f"no usable GPU: {process.stdout.strip()}")
    lines = process.stdout.splitlines()
    assert [line for line in lines if not line.startswith("passed ")] == []
    assert process.returncode == 0, f"last output: {lines[-1:]}\n{process.stderr}"
    assert set(re.findall(r"^passed (\w+)", process.stdout, re.MULTILINE)) == list_defined_tests()
