"""Calls that each fit gpugraph.memory_limit alone, but not together."""

import pytest

from support.hangs import start_blocked_call, start_hanging_call, wait_for_sqlstate
from support.processes import MEGABYTE, is_process_present, list_engine_pids, wait_until
from support.session import TIMEOUT_SECONDS

pytestmark = pytest.mark.uncached

NODE_COUNT = 400_000
QUERY = "SELECT count(*) FROM gpu_scc('edges')"


def create_edges(session):
    """Returns settings under which one call of QUERY fits and two do not."""
    session.run_sql(f"""CREATE TABLE edges AS
                    SELECT i AS source, i % {NODE_COUNT} + 1 AS target FROM generate_series(1, {NODE_COUNT}) i""")
    settings = {"gpugraph.threads": 1, "max_parallel_workers_per_gather": 0}
    session.apply_settings(settings)
    session.run_sql(f"{QUERY}; {QUERY}; {QUERY}")  # An engine is charged for each ring slot at its first use.
    return settings | {
        "gpugraph.memory_limit": f"{session.get_last_run()['peak_host_bytes'] // MEGABYTE + 1}MB"
    }


def test_a_call_that_waits_for_memory_can_be_cancelled(fault_injection_session, connect):
    settings = create_edges(fault_injection_session)
    waiting_session = connect(fault_injection_session.cluster)
    waiting_session.apply_settings(settings)
    fault_injection_session.apply_settings(settings | {"gpugraph.progress_interval": "50ms"})
    holding_call, _ = start_hanging_call(fault_injection_session, "compute", QUERY)
    wait_until(
        lambda: any("comput" in text for text in fault_injection_session.get_messages("NOTICE")),
        "the graph is built",
    )

    cancelled_call, engine = start_blocked_call(waiting_session, QUERY)
    waiting_session.connection.cancel()
    assert wait_for_sqlstate(cancelled_call) == "57014"
    wait_until(lambda: not is_process_present(engine), "the engine is reaped")

    waiting_call, _ = start_blocked_call(waiting_session, QUERY)
    fault_injection_session.connection.cancel()
    assert wait_for_sqlstate(holding_call) == "57014"
    assert waiting_call.result(TIMEOUT_SECONDS) == [(NODE_COUNT,)]


@pytest.mark.parametrize("session_count", [2, 4])
def test_one_of_several_simultaneous_calls_succeeds(db, connect, session_count):
    sessions = [connect() for _ in range(session_count)]
    settings = create_edges(sessions[0])
    for session in sessions:
        session.apply_settings(settings)
    for _ in range(2):
        futures = [session.start_query(QUERY) for session in sessions]
        errors = [future.exception(TIMEOUT_SECONDS) for future in futures]
        assert {error.sqlstate for error in errors if error} <= {"53200"}
        assert {future.result()[0] for future in futures if not future.exception()} == {(NODE_COUNT,)}


def test_an_idle_engine_is_evicted_for_its_memory(db, connect):
    idle_session, session = connect(), connect()
    session.apply_settings(create_edges(idle_session))
    (idle_engine,) = list_engine_pids(idle_session.pid)
    assert session.fetch_value(QUERY) == NODE_COUNT
    wait_until(lambda: not is_process_present(idle_engine), "the idle engine exits")


def test_a_nested_call_does_not_wait_forever_for_its_outer_call(db, connect):
    session = connect()
    session.apply_settings(create_edges(session))
    nested = "SELECT * FROM edges UNION ALL SELECT node, component FROM gpu_scc('edges')"
    error = session.assert_sqlstate(f"SELECT count(*) FROM gpu_scc($${nested}$$)", "53200")
    assert "other calls hold" in str(error)
    assert session.fetch_value(QUERY) == NODE_COUNT
