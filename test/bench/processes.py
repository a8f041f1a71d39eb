"""Subprocesses: a pool that generates data, and a child with a timeout."""

import ctypes
import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor

CPU_COUNT = len(os.sched_getaffinity(0))
FORK = multiprocessing.get_context("fork")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def _keep_freed_memory():
    """Otherwise every batch maps and faults fresh pages, which costs as much as making it."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)
    libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)


def run_in_parallel(function, jobs):
    """Calls function(*job) for each job, starting them in order, and returns the results."""
    pool = ProcessPoolExecutor(CPU_COUNT, FORK, _keep_freed_memory)
    try:
        return [future.result() for future in [pool.submit(function, *job) for job in jobs]]
    finally:
        pool.shutdown(cancel_futures=True)


def run_in_child(timeout_seconds, function, *arguments):
    """Calls the function in a process of its own, since compiled code cannot be interrupted."""
    # The pool stops its process with SIGTERM, which a Python handler would delay.
    with FORK.Pool(1, signal.signal, (signal.SIGTERM, signal.SIG_DFL)) as pool:
        try:
            return pool.apply_async(function, arguments).get(timeout_seconds)
        except multiprocessing.TimeoutError:
            raise TimeoutError(f"no result in {timeout_seconds} s") from None
