"""Compares calls that may use the graph cache with the same calls that cannot."""

import psycopg

SEARCH_FUNCTIONS = ("gpu_bfs", "gpu_shortest_paths")
WHOLE_GRAPH_FUNCTIONS = tuple(
    f"gpu_{name}" for name in ["scc", "wcc", "condense", "toposort", "cycles", "kcore", "pagerank"]
)


def is_cache_hit(session):
    return session.get_last_run()["reason"].startswith("the graph is cached")


def get_outcome(session, function_call):
    """The rows, notices and node count of a call, or its error, and whether it was a hit."""
    session.notices.clear()
    try:
        rows = session.call_function(function_call)
    except psycopg.Error as error:
        return (error.sqlstate, error.diag.message_primary), False
    run = session.get_last_run()
    if function_call.startswith("gpu_pagerank"):
        rows = [(node, round(rank, 7), converged) for node, rank, converged in rows]
    return (rows, list(session.notices), run["nodes"]), run["reason"].startswith("the graph is cached")


def make_uncached_input(table):
    """A filter makes an input uncacheable outside LATERAL, and leaves the session's cache intact."""
    return f"SELECT * FROM {table} WHERE ctid IS NOT DISTINCT FROM ctid"


def check_call(session, function, table="e", arguments=""):
    """Asserts that the call's outcome is that of reading the table, and returns whether it was a hit."""
    actual, is_hit = get_outcome(session, f"{function}('{table}'{arguments})")
    expected, is_reference_hit = get_outcome(
        session, f"{function}('{make_uncached_input(table)}'{arguments})"
    )
    assert not is_reference_hit
    assert actual == expected, (function, arguments)
    return is_hit


def warm_cache(session, table="e", function="gpu_scc"):
    for _ in range(3):
        session.run_sql(f"SELECT count(*) FROM {function}('{table}')")
    assert is_cache_hit(session)


def create_chain(session, edge_count=1000, table="e", kind=""):
    session.run_sql(
        f"CREATE {kind} TABLE {table} AS SELECT i AS source, i + 1 AS target FROM generate_series(1, {edge_count}) i"
    )
    vacuum_table(session, table)


def vacuum_table(session, table="e"):
    """With asynchronous commit, a block becomes all-visible only once its commit records are flushed."""
    session.run_sql("SET synchronous_commit = on")
    session.run_sql("CREATE TEMP TABLE flush_marker (); DROP TABLE flush_marker")
    session.run_sql(f"VACUUM {table}")
