"""Reference implementations of the same algorithms.

A library reference is a function whose run is timed, from arrays in memory. It may return a second function, which
is not timed and converts the result to the columns that gpugraph returns.
"""

import time
from importlib import import_module
from importlib.util import find_spec

from references import pgrouting


def time_function(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return (time.perf_counter() - start) * 1000, result


def list_graph_references(function):
    """The installed reference implementations of a function."""
    if function in pgrouting.FUNCTIONS:
        return ["scipy", "pgrouting"] if pgrouting.find_library() else ["scipy"]
    return ["scipy", "igraph"] if find_spec("igraph") else ["scipy"]


def solve_graph(reference, function, table, start):
    """Returns the time in ms, and the result or None."""
    module = import_module(f"references.{reference}_graphs")
    elapsed, result = time_function(getattr(module, f"run_{function}"), module.Edges(table, start))
    return elapsed, result and result()
