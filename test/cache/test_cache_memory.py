"""The cache obeys gpugraph.cache_size, and gives its memory up to any call that needs it."""

import time

import pytest

from support.cache_checks import check_call, create_chain, is_cache_hit, warm_cache
from support.fixtures import recreate_scratch_schema
from support.modes import run_on_gpu, skip_under_sanitizers
from support.processes import list_engine_pids, wait_until

COUNT_NODES = "SELECT count(*) FROM gpu_scc('{}')"


def call_repeatedly(session, table, call_count):
    hits = []
    for _ in range(call_count):
        session.run_sql(COUNT_NODES.format(table))
        hits.append(is_cache_hit(session))
    return hits


@pytest.mark.parametrize("cache_size", ["0", "8kB", "100kB"])
def test_graph_larger_than_the_cache_is_read(db, cache_size):
    create_chain(db, 10000)
    db.apply_settings({"gpugraph.cache_size": cache_size})
    assert not any(call_repeatedly(db, "e", 5))
    db.run_sql("RESET gpugraph.cache_size")
    warm_cache(db)


def test_least_recently_used_graph_is_evicted(db):
    db.apply_settings({"gpugraph.cache_size": "800kB"})
    for table in "abc":
        create_chain(db, 10000, table)
        warm_cache(db, table)
    assert [call_repeatedly(db, table, 1)[0] for table in "cba"] == [True, True, False]


@pytest.mark.parametrize("statement", ["DISCARD ALL", "SET gpugraph.idle_timeout = 1"])
def test_graph_ends_with_its_engine(db, connect, statement):
    create_chain(db)
    session = connect()
    warm_cache(session)
    session.run_sql(statement)
    if statement != "DISCARD ALL":
        call_repeatedly(session, "e", 1)
    wait_until(lambda: not list_engine_pids(session.pid), "the engine exits")
    assert call_repeatedly(session, "scratch.e", 1) == [False]


@skip_under_sanitizers
def test_memory_is_given_up(start_private_cluster, connect):
    session = start_private_cluster({"max_parallel_workers_per_gather": 0})
    recreate_scratch_schema(session)
    create_chain(session, 300000)
    uncached_query = COUNT_NODES.format("SELECT * FROM e WHERE source > 0")
    session.run_sql(uncached_query)
    required_kb = session.get_last_run()["peak_host_bytes"] // 1024
    ample = {"gpugraph.memory_limit": "1GB", "gpugraph.cache_size": "1GB"}
    scarce = {"gpugraph.memory_limit": required_kb + 6000}

    # To the connection's own call, and to that of another connection while this engine is idle.
    other = connect(session.cluster)
    for caller in (session, other):
        session.apply_settings(ample)
        warm_cache(session)
        caller.apply_settings(scarce)
        assert caller.fetch_value(uncached_query) == 300001
        session.apply_settings(ample)
        assert call_repeatedly(session, "e", 1) == [False]

    # To a nested call, while this engine waits for its input.
    warm_cache(session)
    session.apply_settings({"gpugraph.memory_limit": required_kb + 9000})
    nested_input = f"SELECT 1, ({uncached_query})".replace("'", "''")
    assert session.fetch_value(COUNT_NODES.format(nested_input)) == 2

    # A hit that cannot have its memory is repeated as a read, which needs less.
    session.apply_settings(ample)
    warm_cache(session)
    for call in ("gpu_kcore('e')", "gpu_pagerank('e', max_iterations => 0)", "gpu_bfs('e', 1, 'both', 1)"):
        session.run_sql(f"SELECT count(*) FROM {call}")
    session.apply_settings(scarce)
    assert session.fetch_value("SELECT count(*) FROM gpu_wcc('e')") == 300001
    assert not is_cache_hit(session)


@run_on_gpu
def test_graph_leaves_an_idle_gpu_and_returns(db):
    create_chain(db)
    warm_cache(db)
    time.sleep(2.5)
    assert check_call(db, "gpu_toposort")
    db.apply_settings({"gpugraph.device": "cpu"})
    assert check_call(db, "gpu_scc") and check_call(db, "gpu_bfs", arguments=", 500, direction => 'in'")
