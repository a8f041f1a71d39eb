#!/usr/bin/env python3
"""Runs a command against a temporary PostgreSQL cluster that has the current build of gpugraph.

    scripts/cluster.py                                 # psql
    scripts/cluster.py -c shared_buffers=1GB -- bash   # a shell with PGHOST and PATH set

The cluster listens on a private socket only and is removed afterwards. PG_CONFIG selects the PostgreSQL;
CUDA, CUDA_ARCHS, FAULTS, SANITIZE and WERROR are passed to make. From Python:

    with start_temporary_cluster({"shared_buffers": "1GB"}) as cluster:
        psycopg.connect(cluster.get_dsn())
"""

import argparse
import contextlib
import ctypes
import os
import pwd
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from installation import (
    Installation,
    create_readable_temporary_directory,
    create_temporary_installation,
    run_command,
)

PORT = 5432
SUPERUSER = "postgres"
START_TIMEOUT_SECONDS = STOP_TIMEOUT_SECONDS = 60
PR_SET_PDEATHSIG = 1


def get_server_identity() -> dict[str, Any]:
    """Popen arguments that drop root, because the server cannot run as root."""
    if os.geteuid() != 0:
        return {}
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def set_parent_death_signal() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGQUIT))


class Cluster:
    def __init__(self, installation: Installation, directory: Path, environment: dict[str, str]) -> None:
        self.installation = installation
        self.directory = directory
        self.data_directory = directory / "data"
        self.log_path = directory / "server.log"
        self.postmaster: subprocess.Popen[bytes] | None = None
        # No inherited PG* variable may redirect a client to another server.
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        self.env |= environment | {
            "PATH": f"{installation.bindir}{os.pathsep}{os.environ['PATH']}",
            "PGHOST": str(directory),
            "PGPORT": str(PORT),
            "PGUSER": SUPERUSER,
            "PGDATABASE": "postgres",
        }
        identity = get_server_identity()
        self.server_process_options: dict[str, Any] = identity | {"env": self.env, "cwd": directory}
        # The directory contains the socket and authentication is `trust`, so only its owner has access.
        directory.chmod(0o700)
        if identity:
            os.chown(directory, identity["user"], identity["group"])

    def get_dsn(self, database: str = "postgres", user: str = SUPERUSER) -> str:
        return f"host='{self.directory}' port={PORT} dbname={database} user={user}"

    def run_psql(self, *arguments: str, **options: Any) -> str:
        """Runs psql, stopping at the first error, and returns its output."""
        return run_command(["psql", "-X", "-v", "ON_ERROR_STOP=1", *arguments], env=self.env, **options)

    def run_initdb(self) -> None:
        options = ["--no-sync", "--auth=trust", "--locale=C", "--encoding=UTF8", f"--username={SUPERUSER}"]
        run_command(["initdb", *options, self.data_directory], **self.server_process_options)

    def copy_primary(self, primary: "Cluster") -> None:
        options = ["--no-sync", "--checkpoint=fast", "--write-recovery-conf", f"--dbname={primary.get_dsn()}"]
        run_command(
            ["pg_basebackup", *options, f"--pgdata={self.data_directory}"], **self.server_process_options
        )

    def start_server(self, settings: Mapping[str, object]) -> None:
        required_settings = {"listen_addresses": "", "unix_socket_directories": self.directory, "port": PORT}
        with open(self.data_directory / "postgresql.conf", "a") as configuration:
            for name, value in {"fsync": "off", **settings, **required_settings}.items():
                print(f"{name} = '{value}'", file=configuration)
        with open(self.log_path, "a") as log:
            self.postmaster = subprocess.Popen(
                [self.installation.bindir / "postgres", "-D", self.data_directory],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=set_parent_death_signal,
                **self.server_process_options,
            )
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while subprocess.run(["pg_isready", "--quiet"], env=self.env).returncode:
            if self.postmaster.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{self.log_path.read_text()}")
            time.sleep(0.02)

    def stop_server(self, shutdown_signal: signal.Signals = signal.SIGQUIT) -> None:
        """SIGINT requests a fast shutdown and SIGQUIT for an immediate one."""
        if self.postmaster:
            self.postmaster.send_signal(shutdown_signal)
            self.postmaster.wait(STOP_TIMEOUT_SECONDS)


@contextlib.contextmanager
def start_temporary_cluster(
    settings: Mapping[str, object] | None = None,
    installation: Installation | None = None,
    primary: Cluster | None = None,
    environment: dict[str, str] | None = None,
) -> Iterator[Cluster]:
    """Yields a running Cluster with the extension created in the database `postgres`, or a standby of `primary`."""
    with contextlib.ExitStack() as stack:
        installation = installation or stack.enter_context(create_temporary_installation())
        cluster = Cluster(
            installation, stack.enter_context(create_readable_temporary_directory()), environment or {}
        )
        stack.callback(cluster.stop_server)
        if primary:
            cluster.copy_primary(primary)
        else:
            cluster.run_initdb()
        cluster.start_server(settings or {})
        if not primary:
            cluster.run_psql("-c", "CREATE EXTENSION gpugraph")
        yield cluster


def install_exit_handlers() -> None:
    """Converts SIGTERM and SIGHUP to SystemExit, so that clusters are removed before exit."""
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, lambda received_signal, _: sys.exit(128 + received_signal))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-c", dest="settings", metavar="NAME=VALUE", action="append", default=[])
    parser.add_argument("command", nargs="*", default=["psql"])
    arguments = parser.parse_args()
    if not all("=" in setting for setting in arguments.settings):
        parser.error("-c takes NAME=VALUE")

    install_exit_handlers()
    with start_temporary_cluster(dict(setting.split("=", 1) for setting in arguments.settings)) as cluster:
        # The command handles SIGINT: in psql it only cancels a query.
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.run(arguments.command, env=cluster.env).returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RuntimeError, FileNotFoundError) as error:
        sys.exit(str(error))
