"""Cancel, statement_timeout and termination work in every phase and leak no process or memory."""

import re
import time

import pytest

from support.hangs import SQLSTATES_BY_ACTION, start_hanging_call, wait_for_sqlstate
from support.modes import run_on_both_devices, skip_under_sanitizers
from support.processes import MEGABYTE, get_memory_bytes, is_process_present, list_engine_pids, wait_until
from support.session import FORCE_PARALLEL_SETTINGS
from support.workload import (
    CHECK_QUERIES,
    PHASES,
    assert_results_correct,
    create_tables,
    make_random_edges_query,
)

QUERY = CHECK_QUERIES["gpu_scc"]
REPORTED_PHASES = {"read": "reading", "build": "building", "compute": "computing"}
NONTERMINATING_CALLS = {
    "reading": f"gpu_wcc('{make_random_edges_query(10**12, 1000)}')",
    "reading other keys": "gpu_wcc('SELECT generate_series(1, 1e12::bigint) % 999 * 1.0, 1.0', key_type => NULL::numeric)",
    # Rank oscillates between nodes 1 and 2, with almost no damping.
    "computing": "gpu_pagerank('VALUES (1, 2), (2, 1), (3, 1)', damping => 1 - 1e-12, max_iterations => 2e9::int)",
}
RANDOM_EDGES = make_random_edges_query(200_000, 50_000)
LONG_CALLS = {
    "betweenness": f"gpu_betweenness('{RANDOM_EDGES}')",
    "distances": f"gpu_distances('{RANDOM_EDGES}', ARRAY(SELECT generate_series(1, 49999)), 0)",
    "simple cycles": f"gpu_simple_cycles('{RANDOM_EDGES}', min_length => 1000, max_length => 1000)",
    "records": f"gpu_link_records('{make_random_edges_query(10**12, 9)}', '{{target}}', id => 'source')",
    "predictions": """gpu_predict(
        'SELECT generate_series(1, 1e9::int) AS id, ARRAY(SELECT generate_series(1.0, 99999)) AS v',
        $$SELECT format('v[%s]', i) AS term, 1 AS coefficient FROM generate_series(1, 99999) i$$)""",
}


@pytest.mark.parametrize("action", ["cancel", "terminate"])
@pytest.mark.parametrize("phase", PHASES)
def test_a_signal_in_each_phase(fault_injection_session, connect, record_property, phase, action):
    create_tables(fault_injection_session)
    other = connect(fault_injection_session.cluster)
    future, engine = start_hanging_call(fault_injection_session, phase, QUERY)

    start_time = time.monotonic()
    other.run_sql(f"SELECT pg_{action}_backend({fault_injection_session.pid})")

    assert wait_for_sqlstate(future) in SQLSTATES_BY_ACTION[action]
    assert fault_injection_session.connection.broken == (action == "terminate")
    record_property(f"milliseconds to {action}", 1000 * (time.monotonic() - start_time))
    wait_until(lambda: not is_process_present(engine), "the engine is reaped")
    remaining_session = fault_injection_session if action == "cancel" else other
    remaining_session.run_sql("RESET gpugraph.fault")
    assert_results_correct(remaining_session, "gpu_scc")


@pytest.mark.parametrize("phase", PHASES)
def test_statement_timeout_in_each_phase(fault_injection_session, phase):
    create_tables(fault_injection_session)
    fault_injection_session.apply_settings(
        FORCE_PARALLEL_SETTINGS | {"gpugraph.fault": f"{phase}:hang", "statement_timeout": 150}
    )
    fault_injection_session.assert_sqlstate(QUERY, "57014")
    fault_injection_session.run_sql("RESET gpugraph.fault; RESET statement_timeout")
    assert_results_correct(fault_injection_session, "gpu_scc")


@run_on_both_devices
@pytest.mark.parametrize("call_name", NONTERMINATING_CALLS)
def test_statement_timeout_stops_a_running_call(connect, mode, record_property, call_name):
    session = connect()
    session.run_sql("SELECT FROM gpu_wcc('VALUES (1, 2)')")
    (engine,) = list_engine_pids(session.pid)
    session.apply_settings({"statement_timeout": "1s"})
    start_time = time.monotonic()
    session.assert_sqlstate(f"SELECT count(*) FROM {NONTERMINATING_CALLS[call_name]}", "57014")
    record_property(
        f"milliseconds past statement_timeout on the {mode}", 1000 * (time.monotonic() - start_time - 1)
    )
    wait_until(lambda: not is_process_present(engine), "the engine is reaped")


@pytest.mark.parametrize("call_name", LONG_CALLS)
def test_statement_timeout_stops_a_long_call(db, record_property, call_name):
    db.apply_settings({"statement_timeout": 400})
    start_time = time.monotonic()
    db.assert_sqlstate(f"SELECT count(*) FROM {LONG_CALLS[call_name]}", "57014")
    record_property(
        "milliseconds past statement_timeout in a long call", 1000 * (time.monotonic() - start_time - 0.4)
    )


@skip_under_sanitizers
def test_timed_out_calls_leak_no_memory(connect):
    session = connect()
    session.apply_settings({"statement_timeout": 300})
    memory_samples = []
    for call in [*NONTERMINATING_CALLS.values()] * 3:
        session.assert_sqlstate(f"SELECT count(*) FROM {call}", "57014")
        memory_samples.append(get_memory_bytes(session.pid))
    assert memory_samples[-1] - memory_samples[2] < 8 * MEGABYTE


@pytest.mark.parametrize("phase", REPORTED_PHASES)
def test_a_long_call_reports_its_phase(fault_injection_session, phase):
    session = fault_injection_session
    create_tables(session)
    session.apply_settings({"gpugraph.fault": f"{phase}:hang", "gpugraph.progress_interval": "100ms"})
    # The backend keeps reading only if the input exceeds the ring buffer.
    future = session.start_query(
        f"SELECT * FROM {NONTERMINATING_CALLS['reading']}" if phase == "read" else QUERY
    )

    def list_reported_phases():
        return [re.match(r"gpu_\w+: (\w+),", message)[1] for message in session.get_messages("NOTICE")]

    expected = REPORTED_PHASES[phase]
    wait_until(lambda: list_reported_phases()[-2:] == [expected] * 2, f"{expected} is reported twice")
    session.connection.cancel()
    assert wait_for_sqlstate(future) == "57014"
    # Earlier phases may be reported first on a slow machine.
    reported = list_reported_phases()
    assert set(reported[reported.index(expected) :]) == {expected}


def test_progress_is_reported_while_a_slow_query_is_read_unless_disabled(db):
    slow = "SELECT i, i FROM generate_series(1, 30) i WHERE pg_sleep(0.05 + 0 * i) IS NOT NULL"
    query = f"SELECT count(*) FROM gpu_wcc('{slow}')"
    for interval, reported in [(0, False), ("1s", True)]:
        db.apply_settings({"gpugraph.progress_interval": interval})
        assert db.fetch_value(query) == 30
        assert bool(db.get_messages("NOTICE")) == reported
