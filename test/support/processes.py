"""Inspects a test cluster's processes through /proc."""

import contextlib
import os
import time
from pathlib import Path

from support.session import TIMEOUT_SECONDS

ENGINE_NAME = "gpugraph-engine"
MEGABYTE = 1 << 20


def get_process_status(pid):
    """The fields of /proc/PID/status; none once the process has been reaped."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_process_present(pid):
    """True of a zombie too."""
    return bool(get_process_status(pid))


def list_engine_pids(*backend_pids):
    parents = {str(backend_pid) for backend_pid in backend_pids}
    processes = {int(name): get_process_status(name) for name in os.listdir("/proc") if name.isdigit()}
    return [
        pid
        for pid, fields in processes.items()
        if fields.get("Name") == ENGINE_NAME and fields["PPid"] in parents
    ]


def get_memory_bytes(pid, field="RssAnon"):
    """In bytes. RssAnon excludes shared buffers and libraries; VmHWM is the peak of everything."""
    return int(get_process_status(pid).get(field, "0 kB").split()[0]) * 1024


def list_descriptors(pid):
    """The link target of each open file descriptor."""
    targets = []
    with contextlib.suppress(FileNotFoundError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                targets.append(os.readlink(link))
    return targets


def list_mappings(pid):
    """The name and size of each mapping."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        fields = line.split(maxsplit=5)
        start, end = (int(address, 16) for address in fields[0].split("-"))
        yield fields[-1], end - start


def get_mapped_bytes(pid, prefix):
    return sum(size for name, size in list_mappings(pid) if name.startswith(prefix))


def list_ipc_resources(backend_pid):
    """The sockets, pipes and anonymous shared files that a backend has open or mapped."""
    names = list_descriptors(backend_pid) + [name for name, _ in list_mappings(backend_pid)]
    return sorted(name.split(":")[0] for name in names if name.startswith(("socket:", "pipe:", "/memfd:")))


def wait_until(condition, description):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS / 4
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting until {description}"
        time.sleep(0.005)
    return value
