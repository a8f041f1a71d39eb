"""If a call cannot run on a GPU, `auto` falls back to the CPU and `gpu` raises one error."""

import time

import pytest

from support.hangs import SQLSTATES_BY_ACTION, start_blocked_call, start_hanging_call, wait_for_sqlstate
from support.modes import run_on_gpu
from support.processes import is_process_present, wait_until
from support.session import TIMEOUT_SECONDS
from support.workload import CHECK_QUERIES, assert_results_correct, create_tables

pytestmark = pytest.mark.uncached

NODE_COUNT = 1_000_000
# Large enough that `auto` prefers initializing the GPU to using one CPU thread.
LARGE_QUERY = "SELECT count(*), sum(1.0 / size)::int, max(size) FROM gpu_scc('public.large')"


def create_large_table(session):
    """Its strong components are the ten residues of the nodes modulo 10."""
    session.run_sql(f"""CREATE UNLOGGED TABLE IF NOT EXISTS public.large AS
                    SELECT i % {NODE_COUNT} AS source, (i + 10 * (1 + i / {NODE_COUNT})) % {NODE_COUNT} AS target
                    FROM (SELECT generate_series(0, {5 * NODE_COUNT - 1}) AS i) AS series""")


def assert_auto_uses_device(session, device):
    """Returns the reason from gpugraph_last_run()."""
    session.apply_settings({"gpugraph.device": "auto", "gpugraph.threads": 1})
    assert session.fetch_row(LARGE_QUERY) == (NODE_COUNT, 10, NODE_COUNT // 10)
    run = session.get_last_run()
    assert run["device"] == device, run
    return run["reason"]


def assert_gpu_unavailable(session):
    """Returns the error's text."""
    session.apply_settings({"gpugraph.device": "gpu"})
    return str(session.assert_sqlstate("SELECT * FROM gpu_scc('VALUES (1, 2)')", "55000"))


def assert_auto_and_gpu_report_same_reason(session):
    create_large_table(session)
    assert assert_auto_uses_device(session, "cpu") in assert_gpu_unavailable(session)


def test_without_a_visible_gpu(start_private_cluster):
    session = start_private_cluster(environment={"CUDA_VISIBLE_DEVICES": ""})
    devices = session.fetch_rows("SELECT device = 'cpu', usable, reason FROM gpugraph_devices()")
    assert [usable for is_cpu, usable, _ in devices if is_cpu] == [True]
    assert {(usable, bool(reason)) for is_cpu, usable, reason in devices if not is_cpu} == {(False, True)}
    assert_auto_and_gpu_report_same_reason(session)


@run_on_gpu
def test_without_code_for_the_gpu_architecture(start_private_cluster):
    """The driver is told to ignore the compiled code, and not to compile any."""
    session = start_private_cluster(environment={"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1"})
    assert_auto_and_gpu_report_same_reason(session)


@run_on_gpu
def test_a_gpu_index_out_of_range(db):
    assert db.fetch_value("SELECT count(*) FROM gpu_scc('VALUES (1, 2)')") == 2
    db.apply_settings({"gpugraph.gpu_index": 15})
    assert "gpugraph.gpu_index" in assert_gpu_unavailable(db)


@run_on_gpu
def test_every_function_runs_on_the_gpu(db):
    create_tables(db)
    for function in CHECK_QUERIES:
        assert_results_correct(db, function)
        run = db.get_last_run()
        assert (run["function"], run["device"]) == (function, "gpu") and run["peak_device_bytes"] > 0


@run_on_gpu
@pytest.mark.parametrize("phase", ["start", "compute"])
def test_exhausted_gpu_memory(fault_injection_session, phase):
    create_large_table(fault_injection_session)
    fault_injection_session.apply_settings({"gpugraph.fault": f"{phase}:device_full"})
    fault_injection_session.assert_sqlstate(LARGE_QUERY, "53200")
    assert "could not allocate" in assert_auto_uses_device(fault_injection_session, "cpu")
    fault_injection_session.run_sql("RESET gpugraph.fault")
    assert_auto_uses_device(fault_injection_session, "gpu")


@run_on_gpu
@pytest.mark.parametrize("function", ["gpu_scc", "gpu_nnls_sparse"])
def test_an_illegal_address_on_the_gpu(fault_injection_session, function):
    create_tables(fault_injection_session)
    fault_injection_session.apply_settings({"gpugraph.fault": "compute:illegal_address"})
    fault_injection_session.assert_sqlstate(CHECK_QUERIES[function], "58000")
    fault_injection_session.run_sql("RESET gpugraph.fault")
    assert_results_correct(fault_injection_session, function)


@run_on_gpu
def test_connections_share_one_gpu_slot(fault_injection_session, connect):
    create_tables(fault_injection_session)
    create_large_table(fault_injection_session)
    other = connect(fault_injection_session.cluster)
    for session in (other, fault_injection_session):  # The second evicts the idle first from the GPU slot.
        session.apply_settings({"gpugraph.max_gpu_connections": 1})
        assert_results_correct(session, "gpu_scc")
    holding_call, _ = start_hanging_call(fault_injection_session, "compute", CHECK_QUERIES["gpu_scc"])

    assert "max_gpu_connections" in assert_auto_uses_device(other, "cpu")
    other.apply_settings({"gpugraph.device": "gpu", "statement_timeout": "1s"})
    other.assert_sqlstate(CHECK_QUERIES["gpu_scc"], "57014")
    other.run_sql("RESET statement_timeout")
    waiting_call = other.start_query(CHECK_QUERIES["gpu_scc"])
    fault_injection_session.connection.cancel()

    assert wait_for_sqlstate(holding_call) == "57014"
    assert waiting_call.result(TIMEOUT_SECONDS) == [(True,)]


@run_on_gpu
@pytest.mark.parametrize("action", ["cancel", "terminate"])
def test_a_signal_while_waiting_for_a_gpu_slot(fault_injection_session, connect, record_property, action):
    create_tables(fault_injection_session)
    waiting_session, other = (
        connect(fault_injection_session.cluster),
        connect(fault_injection_session.cluster),
    )
    for session in (fault_injection_session, waiting_session):
        session.apply_settings({"gpugraph.max_gpu_connections": 1})
    assert_results_correct(fault_injection_session, "gpu_scc")
    holding_call, _ = start_hanging_call(fault_injection_session, "compute", CHECK_QUERIES["gpu_scc"])
    waiting_call, engine = start_blocked_call(waiting_session, CHECK_QUERIES["gpu_scc"])

    start_time = time.monotonic()
    other.run_sql(f"SELECT pg_{action}_backend({waiting_session.pid})")

    assert wait_for_sqlstate(waiting_call) in SQLSTATES_BY_ACTION[action]
    record_property(
        f"milliseconds to {action} while waiting for a GPU", 1000 * (time.monotonic() - start_time)
    )
    wait_until(lambda: not is_process_present(engine), "the engine is reaped")
    fault_injection_session.connection.cancel()
    assert wait_for_sqlstate(holding_call) == "57014"


@run_on_gpu
def test_weak_components_stay_within_the_memory_limit_while_waiting_for_a_gpu_slot(
    fault_injection_session, connect
):
    create_tables(fault_injection_session)
    waiting_session, other = (
        connect(fault_injection_session.cluster),
        connect(fault_injection_session.cluster),
    )
    for session in (fault_injection_session, waiting_session):
        session.apply_settings({"gpugraph.max_gpu_connections": 1, "gpugraph.memory_limit": "320MB"})
    assert_results_correct(fault_injection_session, "gpu_scc")
    holding_call, _ = start_hanging_call(fault_injection_session, "compute", CHECK_QUERIES["gpu_scc"])
    # 192 MB of edges, plus two engines of about 85 MB each.
    edges = """SELECT i % 1000, 0 FROM (SELECT generate_series(1, 24000000) AS i) AS series
               UNION ALL SELECT 0, pg_try_advisory_lock(1)::int"""
    all_read = f"SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = {waiting_session.pid}"

    waiting_call = waiting_session.start_query(f"SELECT count(*), min(size) FROM gpu_wcc($${edges}$$)")

    wait_until(lambda: waiting_call.done() or other.fetch_value(all_read), "the rows are read")
    fault_injection_session.connection.cancel()
    assert wait_for_sqlstate(holding_call) == "57014"
    assert waiting_call.result(TIMEOUT_SECONDS) == [(1000, 1000)]


@run_on_gpu
def test_nested_calls_do_not_wait_for_their_own_gpu_slot(db):
    db.apply_settings({"gpugraph.max_gpu_connections": 1, "statement_timeout": "15s"})
    inner = "SELECT node, component FROM gpu_scc('VALUES (1, 2), (2, 1), (2, 3)')"
    assert db.call_function(f"gpu_wcc($${inner}$$)") == [(1, 1, 2), (2, 1, 2), (3, 3, 1)]


@run_on_gpu
def test_eighteen_connections_of_which_some_exhaust_gpu_memory(fault_injection_session, connect):
    create_tables(fault_injection_session)
    sessions = [connect(fault_injection_session.cluster) for _ in range(18)]
    for session in sessions[::3]:
        session.apply_settings({"gpugraph.fault": "build:device_full"})
    for session in sessions[::2]:
        session.apply_settings({"gpugraph.device": "auto"})

    futures = [session.start_query(CHECK_QUERIES["gpu_scc"]) for session in sessions]

    for index, future in enumerate(futures):
        if index % 6 == 3:
            assert wait_for_sqlstate(future) == "53200"
        else:
            assert future.result(TIMEOUT_SECONDS) == [(True,)]
