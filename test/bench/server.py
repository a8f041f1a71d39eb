"""The benchmark's cluster: removed after a run, or kept by a daemon between runs."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from cluster import install_exit_handlers, start_temporary_cluster
from installation import ROOT, install_extension
from processes import CPU_COUNT
from session import Session

# The daemon writes its cluster's location to this file, and locks it until it exits.
STATE_PATH = ROOT / "build" / "bench-cluster.json"


def get_server_settings(options):
    if options.default_settings:
        return options.set
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {
        "shared_buffers": f"{memory // 3 >> 20}MB",
        "max_worker_processes": max(32, 2 * CPU_COUNT),
        "max_connections": 100 + CPU_COUNT,
        "jit": "off",
        # Nothing may write in the background while a query is timed.
        "bgwriter_lru_maxpages": 0,
        "checkpoint_timeout": "1d",
    } | options.set


@contextlib.contextmanager
def open_cluster(options):
    """Yields the connection string of a cluster with the current build of the extension."""
    settings = get_server_settings(options)
    if not options.keep:
        with start_temporary_cluster(settings) as cluster:
            yield cluster.get_dsn()
    elif cluster_state := _find_persistent_cluster():
        if cluster_state["settings"] != settings:
            raise RuntimeError("The persistent cluster has other server settings. Remove it with --stop.")
        install_extension(cluster_state["variables"], Path(cluster_state["prefix"]))
        with Session(cluster_state["dsn"], options.timeout) as session:
            session.run_sql("DROP EXTENSION IF EXISTS gpugraph CASCADE")
            session.run_sql("CREATE EXTENSION gpugraph")
        yield cluster_state["dsn"]
    else:
        yield _start_cluster_daemon(settings)["dsn"]


def stop_persistent_cluster():
    if cluster_state := _find_persistent_cluster():
        os.kill(cluster_state["daemon_pid"], signal.SIGTERM)
        with open(STATE_PATH) as state:
            fcntl.flock(state, fcntl.LOCK_SH)


def _find_persistent_cluster():
    STATE_PATH.parent.mkdir(exist_ok=True)
    with open(STATE_PATH, "a+") as state:
        try:
            fcntl.flock(state, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return json.loads(STATE_PATH.read_text())
    return None


def _start_cluster_daemon(settings):
    daemon = subprocess.Popen(
        [sys.executable, __file__, json.dumps(settings)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    output = daemon.stdout.read()
    if cluster_state := _find_persistent_cluster():
        return cluster_state
    raise RuntimeError(output)


def _run_cluster_daemon(settings):
    install_exit_handlers()
    with open(STATE_PATH, "w") as state, start_temporary_cluster(settings) as cluster:
        fcntl.flock(state, fcntl.LOCK_EX)
        installation = {
            "prefix": str(cluster.installation.prefix),
            "variables": cluster.installation.variables,
        }
        json.dump(
            installation | {"dsn": cluster.get_dsn(), "settings": settings, "daemon_pid": os.getpid()}, state
        )
        state.flush()
        # Closing the pipe tells the caller that the cluster is ready.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        while True:
            signal.pause()


if __name__ == "__main__":
    _run_cluster_daemon(json.loads(sys.argv[1]))
