"""pgRouting's components and routes. Its C functions are declared directly, so PostGIS need not be installed."""

import time
from pathlib import Path

from checksums import compute_checksum
from installation import get_pg_config

FUNCTIONS = {"scc": "_pgr_strongcomponents", "wcc": "_pgr_connectedcomponents"}


def find_library():
    return max(Path(get_pg_config("pkglibdir")).glob("libpgrouting-*.so"), default=None)


def measure_components(session, function, table):
    """One run, which also computes the checksum: that is cheap compared with pgRouting's own time."""
    name = FUNCTIONS[function]
    session.run_sql(f"""
        CREATE OR REPLACE FUNCTION {name}(text, OUT seq bigint, OUT component bigint, OUT node bigint)
        RETURNS SETOF record AS '{find_library()}' LANGUAGE c STRICT""")
    call = f"{name}('SELECT 1 AS id, source, target, 1::float8 AS cost FROM {table}')"
    start = time.perf_counter()
    sums = compute_checksum(session, call, {"node": "bigint", "component": "bigint"}, ("node",))
    return {"query_ms": (time.perf_counter() - start) * 1000, "checksum": sums}


def declare_dijkstra(session):
    """The C function behind both pgr_dijkstra and pgr_dijkstraCostMatrix."""
    session.run_sql(f"""
        CREATE OR REPLACE FUNCTION _pgr_dijkstra(
            text, anyarray, anyarray, directed boolean, only_cost boolean, normal boolean, n_goals bigint,
            global boolean, OUT seq integer, OUT path_seq integer, OUT start bigint, OUT target bigint,
            OUT node bigint, OUT edge bigint, OUT cost float8, OUT distance float8)
        RETURNS SETOF record AS '{find_library()}' LANGUAGE c STRICT""")


def format_dijkstra_call(table, starts, targets, only_cost):
    """`table` has the columns id, source, target and cost."""
    return f"_pgr_dijkstra('TABLE {table}', ARRAY{starts}, ARRAY{targets}, true, {only_cost}, true, 0, false)"
