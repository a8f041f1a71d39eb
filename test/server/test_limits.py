"""Memory and size limits are enforced with an error that names them."""

import re

import pytest

from support.modes import run_on_both_devices, run_on_gpu, skip_under_sanitizers
from support.processes import MEGABYTE, get_mapped_bytes, get_memory_bytes, list_engine_pids
from support.workload import assert_results_correct, create_tables, make_random_edges_query


def make_count_query(function, row_count, node_count):
    return f"SELECT count(*) FROM {function}('{make_random_edges_query(row_count, node_count)}')"


def assert_memory_limit_error(db, query):
    error = str(db.assert_sqlstate(query, "53200"))
    assert "gpugraph.memory_limit" in error and re.search(r"\d ?(bytes|[kMGT]i?B)", error), error


def make_array_rows_query(term_count, row_count=3):
    return f"SELECT i AS y, array_fill(i::float8, ARRAY[{term_count}]) AS v FROM generate_series(1, {row_count}) i"


@pytest.mark.parametrize(
    "query",
    [
        make_count_query("gpu_scc", 4_000_000, 2_000_000),
        "SELECT count(*) FROM gpu_wcc('SELECT repeat(md5(i::text), 9), NULL FROM generate_series(1, 400000) i', NULL::text)",
        f"SELECT count(*) FROM gpu_nnls('{make_array_rows_query(5000, 6000)}')",
        "SELECT count(*) FROM gpu_nnls_sparse('SELECT 1, generate_series(1, 3000000), 1.0::float8', 'VALUES (1, 1.0)')",
    ],
    ids=["edges", "keys", "dense", "sparse"],
)
def test_a_call_over_the_memory_limit_is_rejected(db, connect, query):
    create_tables(db)
    other = connect()
    db.apply_settings({"gpugraph.memory_limit": "48MB"})
    assert_memory_limit_error(db, query)
    assert_results_correct(db, "gpu_scc")
    assert_results_correct(other, "gpu_scc")


@skip_under_sanitizers
@pytest.mark.parametrize("function", ["gpu_scc", "gpu_pagerank"])
def test_the_memory_limit_bounds_the_resident_set_size(start_private_cluster, function):
    """A limit 10% under the peak resident set size must reject the call."""
    session = start_private_cluster()
    session.run_sql(f"CREATE TABLE public.edges AS {make_random_edges_query(3_000_000, 1_000_000)}")
    query = (
        f"SELECT count(*) FROM {function}('edges'{', max_iterations => 2' * (function == 'gpu_pagerank')})"
    )
    assert session.fetch_value(f"SELECT count(*) FROM {function}('VALUES (1, 2)')") == 2
    (engine,) = list_engine_pids(session.pid)
    idle_bytes = get_memory_bytes(engine, "VmHWM")

    assert session.fetch_value(query) == 1_000_000

    used_bytes = get_memory_bytes(engine, "VmHWM") - idle_bytes
    session.apply_settings({"gpugraph.memory_limit": f"{int(used_bytes / 1.1) // MEGABYTE}MB"})
    assert_memory_limit_error(session, query)


@pytest.mark.parametrize(
    "query",
    [
        lambda row_count: make_count_query("gpu_wcc", row_count, 1000),
        lambda row_count: (
            f"SELECT count(*) FROM gpu_nnls('{make_random_edges_query(row_count, 1000)}', y => 'source')"
        ),
    ],
    ids=["gpu_wcc", "gpu_nnls"],
)
def test_streaming_calls_need_no_memory_for_more_rows(db, query):
    peaks = []
    for row_count in (3_000_000, 12_000_000):
        db.run_sql(query(row_count))
        assert db.get_last_run()["rows_read"] == row_count
        peaks.append(db.get_last_run()["peak_host_bytes"])
    # Keeping the rows would take at least 8 bytes each. The usage of fixed buffers depends on timing.
    assert peaks[1] - peaks[0] < 3 * 9_000_000


def test_an_array_over_a_gigabyte_is_rejected_under_a_lower_limit(db):
    db.apply_settings({"gpugraph.memory_limit": "256MB"})
    assert_memory_limit_error(db, f"SELECT count(*) FROM gpu_nnls('{make_array_rows_query(10_000, 20_000)}')")


@pytest.mark.long
@run_on_both_devices
def test_arrays_over_a_gigabyte_work(db):
    db.apply_settings({"statement_timeout": "20min"})
    node_count = 140_000_000  # Each 8-byte result column passes 1 GB.
    query = (
        f"SELECT count(*), max(component) FROM gpu_wcc('SELECT generate_series(1, {node_count}), NULL::int')"
    )
    assert db.fetch_row(query) == (node_count, node_count)


def create_view_over_2_to_the_31_rows(db):
    """Pairs of nodes on a cycle, each leading on to the next pair, as a view of 2.2 billion rows."""
    db.apply_settings(
        {"statement_timeout": "20min", "max_parallel_workers_per_gather": 15, "max_parallel_workers": 15}
    )
    db.run_sql("""CREATE UNLOGGED TABLE part AS
              SELECT n, CASE WHEN copy = 0 AND n % 64 = 0 THEN n + 2 ELSE n # 1 END
              FROM generate_series(0, 65535) n, generate_series(0, 63) copy""")
    db.run_sql("VACUUM FREEZE part")
    db.run_sql("CREATE VIEW edges AS " + " UNION ALL ".join(["TABLE part"] * 520))


@pytest.mark.long
@run_on_both_devices
def test_more_than_2_to_the_31_rows_stream(db):
    create_view_over_2_to_the_31_rows(db)
    assert db.fetch_row("SELECT count(*), count(DISTINCT component) FROM gpu_wcc('edges')") == (
        65536,
        32768 - 1024,
    )
    assert db.get_last_run()["rows_read"] == 520 * 2**22 > 2**31


@pytest.mark.long
@run_on_gpu
def test_more_than_2_to_the_31_rows_on_a_large_gpu(db):
    if db.fetch_value("SELECT max(memory_bytes) FROM gpugraph_devices() WHERE device = 'gpu'") < 70e9:
        pytest.skip("needs a GPU with 80 GB of memory")
    create_view_over_2_to_the_31_rows(db)
    assert db.fetch_row("SELECT count(*), min(edges), max(edges) FROM gpu_condense('edges')") == (
        1024,
        520,
        520,
    )
    assert db.fetch_row("SELECT count(*), max(depth) FROM gpu_bfs('edges', 65472)") == (4, 2)


@run_on_both_devices
def test_the_maximum_key_length(db):
    query = "SELECT max(length(node)) FROM gpu_scc($$SELECT repeat('k', {}), 'short'$$, NULL::text)"
    assert db.fetch_value(query.format(8192)) == 8192
    assert "8192" in str(db.assert_sqlstate(query.format(8193), "54000"))


def test_too_many_terms(db):
    assert "100000" in str(
        db.assert_sqlstate(f"SELECT * FROM gpu_nnls('{make_array_rows_query(100_001)}')", "54000")
    )


def test_calls_map_under_16_megabytes_of_dev_shm(db):
    """Containers give /dev/shm only 64 MB."""
    db.run_sql(f"CREATE TABLE edges AS {make_random_edges_query(2_000_000, 1_000_000)}")
    db.run_sql("BEGIN; DECLARE open_result CURSOR FOR SELECT * FROM gpu_scc('edges'); FETCH open_result")
    for pid in [db.pid, *list_engine_pids(db.pid)]:
        assert get_mapped_bytes(pid, "/dev/shm/") < 16 * MEGABYTE
