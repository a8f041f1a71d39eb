"""The engine starts on first use, is reused, and exits when idle or when its backend exits."""

import signal

from support.modes import parametrize_soak_size, run_on_both_devices, skip_under_sanitizers
from support.processes import (
    MEGABYTE,
    get_memory_bytes,
    is_process_present,
    list_descriptors,
    list_engine_pids,
    list_ipc_resources,
    wait_until,
)
from support.workload import assert_results_correct, create_tables, make_random_edges_query

SMALL_CALL = "SELECT count(*) FROM gpu_scc('VALUES (1, 2)')"


def start_engine(session):
    assert session.fetch_value(SMALL_CALL) == 2
    (engine,) = list_engine_pids(session.pid)
    return engine


def test_one_engine_serves_every_function(db, connect):
    create_tables(db)
    session = connect()
    assert list_engine_pids(session.pid) == []
    engine = start_engine(session)
    assert_results_correct(session)
    assert list_engine_pids(session.pid) == [engine]


def test_the_engine_holds_none_of_the_servers_files(db, connect):
    create_tables(db)
    session = connect()
    session.run_sql("SELECT count(*) FROM ring")
    engine_descriptors = list_descriptors(start_engine(session))
    client_socket = {name for name in list_descriptors(session.pid) if name.startswith("socket:")}
    assert not [
        name for name in engine_descriptors if "/base/" in name or "/global/" in name or name in client_socket
    ]


@run_on_both_devices
def test_the_engine_exits_with_its_connection(connect):
    session = connect()
    engine = start_engine(session)
    session.close()
    wait_until(lambda: not is_process_present(engine), "the engine is reaped")


@run_on_both_devices
def test_an_idle_engine_exits_and_is_reaped_by_an_idle_backend(connect):
    session = connect()
    session.apply_settings({"gpugraph.idle_timeout": "1s"})
    engine = start_engine(session)
    wait_until(lambda: not is_process_present(engine), "the engine is reaped")
    assert start_engine(session) != engine


def test_an_idle_engine_releases_shared_memory(connect):
    session = connect()
    session.apply_settings({"gpugraph.idle_timeout": "1s"})
    before = list_ipc_resources(session.pid)
    engine = start_engine(session)
    wait_until(lambda: not is_process_present(engine), "the engine is reaped")
    session.run_sql("SELECT 1")
    assert list_ipc_resources(session.pid).count("/memfd") == before.count("/memfd")


def test_engines_exit_on_fast_shutdown(start_private_cluster):
    session = start_private_cluster({"gpugraph.idle_timeout": "1h"})
    engine = start_engine(session)
    session.cluster.stop_server(signal.SIGINT)
    assert session.cluster.postmaster.returncode == 0
    assert not is_process_present(engine)


def test_a_busy_engine_exits_on_immediate_shutdown(start_private_cluster):
    session = start_private_cluster()
    engine = start_engine(session)
    future = session.start_query(f"SELECT count(*) FROM gpu_wcc('{make_random_edges_query(10**12, 1000)}')")
    session.cluster.stop_server(signal.SIGQUIT)
    assert future.exception()
    # The backend exits without reaping it, and not every init does.
    wait_until(lambda: not list_descriptors(engine), "the engine exits")


def test_other_children_of_the_backend_are_not_reaped(db, connect):
    """Reaping engines must not consume the exit status of COPY's program."""
    session = connect()
    start_engine(session)
    session.run_sql("CREATE TABLE lines (line text); COPY lines FROM PROGRAM 'echo hello'")
    assert session.fetch_value("TABLE lines") == "hello"
    assert (
        "exit code 3"
        in session.assert_sqlstate("COPY lines FROM PROGRAM 'exit 3'", "38000").diag.message_detail
    )


@skip_under_sanitizers
@run_on_both_devices
@parametrize_soak_size("call_count", 2000, 80_000)
def test_lateral_calls_use_constant_memory(db, connect, call_count):
    session = connect()
    session.run_sql(
        "CREATE TABLE ring AS SELECT i AS source, (i + 1) % 10 AS target FROM generate_series(0, 9) i"
    )
    session.run_sql("""CREATE FUNCTION backend_bytes() RETURNS numeric LANGUAGE sql
              AS 'SELECT sum(total_bytes) FROM pg_backend_memory_contexts'""")

    def measure_usage(count):
        """The backend is sampled during the last call: the end of the query would hide a leak."""
        row_count, backend_bytes = session.fetch_row(f"""
            SELECT count(*), max(CASE WHEN i = {count} THEN backend_bytes() END)
            FROM (SELECT generate_series(1, {count}) AS i) AS series, gpu_bfs('ring', i % 10)""")
        assert row_count == 10 * count
        (engine,) = list_engine_pids(session.pid)
        return (
            backend_bytes,
            get_memory_bytes(engine),
            session.get_last_run()["peak_device_bytes"],
            len(list_descriptors(engine)),
        )

    session.apply_settings({"statement_timeout": "20min"})
    initial_usage, final_usage = measure_usage(100), measure_usage(call_count)
    assert final_usage[0] - initial_usage[0] < MEGABYTE / 8
    assert final_usage[1] - initial_usage[1] < 2 * MEGABYTE
    assert final_usage[2:] == initial_usage[2:]
