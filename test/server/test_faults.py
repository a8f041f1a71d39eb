"""Every engine failure raises one error in the calling session, and the server keeps running."""

import os
import signal

import pytest

from support.hangs import start_hanging_call, wait_for_sqlstate
from support.modes import run_on_both_devices
from support.processes import is_process_present, list_engine_pids, list_ipc_resources, wait_until
from support.session import FORCE_PARALLEL_SETTINGS
from support.workload import (
    CHECK_QUERIES,
    PHASES,
    REPRESENTATIVE_FUNCTIONS,
    assert_results_correct,
    create_tables,
)

pytestmark = pytest.mark.uncached


@pytest.fixture
def fault_session(fault_injection_session, connect):
    """The session to inject faults into. Checks that a second session is unaffected."""
    create_tables(fault_injection_session)
    unaffected_session = connect(fault_injection_session.cluster)
    unaffected_session.apply_settings({"gpugraph.device": "cpu"})
    assert_results_correct(unaffected_session, "gpu_scc")
    engine = list_engine_pids(unaffected_session.pid)
    yield fault_injection_session
    assert_results_correct(unaffected_session, "gpu_scc")
    assert list_engine_pids(unaffected_session.pid) == engine


def assert_error_then_recovery(session, fault, function, sqlstate):
    session.apply_settings({"gpugraph.fault": fault})
    session.assert_sqlstate(CHECK_QUERIES[function], sqlstate)
    wait_until(lambda: not list_engine_pids(session.pid), "the engine is reaped")
    session.run_sql("RESET gpugraph.fault")
    assert_results_correct(session, function)


@pytest.mark.parametrize("action", ["kill", "stop"])
@pytest.mark.parametrize("phase", PHASES)
def test_a_killed_or_stopped_engine(fault_session, phase, action):
    for function in REPRESENTATIVE_FUNCTIONS:
        assert_error_then_recovery(fault_session, f"{phase}:{action}", function, "58000")


@pytest.mark.parametrize("phase", ["start", "read", "build", "compute"])
def test_exhausted_host_memory(fault_session, phase):
    for function in REPRESENTATIVE_FUNCTIONS:
        assert_error_then_recovery(fault_session, f"{phase}:host_full", function, "53200")


@pytest.mark.parametrize("action", ["truncate", "garble"])
@pytest.mark.parametrize("function", CHECK_QUERIES)
def test_a_corrupt_reply(fault_session, function, action):
    assert_error_then_recovery(fault_session, f"reply:{action}", function, "58000")


def test_faults_leak_no_descriptor_or_shared_memory(fault_session):
    assert_results_correct(fault_session, "gpu_scc")
    before = list_ipc_resources(fault_session.pid)
    for fault in [f"{phase}:kill" for phase in PHASES] + ["reply:truncate", "reply:garble"]:
        assert_error_then_recovery(fault_session, fault, "gpu_scc", "58000")
    assert list_ipc_resources(fault_session.pid) == before


@run_on_both_devices
def test_an_engine_killed_by_another_process(fault_session):
    assert_results_correct(fault_session, "gpu_scc")
    future, engine = start_hanging_call(fault_session, "compute", CHECK_QUERIES["gpu_scc"])
    os.kill(engine, signal.SIGKILL)
    assert wait_for_sqlstate(future) == "58000"
    fault_session.run_sql("RESET gpugraph.fault")
    assert_results_correct(fault_session, "gpu_scc")


def test_an_engine_killed_while_idle_is_reaped_and_replaced(fault_session):
    assert_results_correct(fault_session, "gpu_scc")
    (engine,) = list_engine_pids(fault_session.pid)
    os.kill(engine, signal.SIGKILL)
    wait_until(lambda: not is_process_present(engine), "the engine is reaped")
    assert_results_correct(fault_session, "gpu_scc")


def test_the_oom_killer_prefers_the_engine(fault_session):
    assert_results_correct(fault_session, "gpu_scc")
    (engine,) = list_engine_pids(fault_session.pid)
    with open(f"/proc/{engine}/oom_score_adj") as score:
        assert int(score.read()) == 1000


@pytest.mark.parametrize(
    "source", ["path", "SELECT * FROM path WHERE source >= 0"], ids=["direct", "executor"]
)
def test_a_terminated_parallel_worker(fault_session, connect, source):
    # While the engine hangs, the workers fill the ring buffer and block.
    fault_session.run_sql(
        "CREATE TABLE path AS SELECT i AS source, i + 1 AS target FROM generate_series(1::bigint, 3000000) i"
    )
    fault_session.apply_settings(FORCE_PARALLEL_SETTINGS)
    query = f"SELECT count(*) FROM gpu_wcc('{source}')"
    future, _ = start_hanging_call(fault_session, "read", query)
    administrator = connect(fault_session.cluster)
    workers = f"SELECT pid FROM pg_stat_activity WHERE leader_pid = {fault_session.pid}"
    (worker,), *_ = wait_until(lambda: administrator.fetch_rows(workers), "a worker runs")

    administrator.run_sql(f"SELECT pg_terminate_backend({worker})")

    assert wait_for_sqlstate(future) == "57P01"
    fault_session.run_sql("RESET gpugraph.fault")
    assert fault_session.fetch_value(query) == 3_000_001


def test_a_normal_build_has_no_fault_hooks(db, connect):
    if "FAULTS" in db.cluster.installation.variables:
        pytest.skip("this is a FAULTS=1 build")
    create_tables(db)
    session = connect()
    session.apply_settings(
        {"gpugraph.fault": "start:kill"}
    )  # Any name is accepted until the library is loaded.
    assert_results_correct(session, "gpu_scc")
    session.assert_sqlstate("SET gpugraph.fault = 'start:kill'", "42602")
