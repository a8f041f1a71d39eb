"""Blocks a call in a given phase, on a build that supports gpugraph.fault."""

import time

from support.processes import list_engine_pids, wait_until
from support.session import TIMEOUT_SECONDS

BLOCK_DELAY_SECONDS = 0.15
# Some versions of psycopg discard the server's FATAL message when it closes the connection.
SQLSTATES_BY_ACTION = {"cancel": ["57014"], "terminate": ["57P01", None]}


def start_hanging_call(session, phase, query):
    session.apply_settings({"gpugraph.fault": f"{phase}:hang"})
    return start_blocked_call(session, query)


def start_blocked_call(session, query):
    """Starts a call that cannot finish yet. Returns its Future and its engine's process id."""
    future = session.start_query(query)
    (engine,) = wait_until(lambda: list_engine_pids(session.pid), "the engine starts")
    time.sleep(BLOCK_DELAY_SECONDS)
    assert not future.done(), future.result()
    return future, engine


def wait_for_sqlstate(future):
    error = future.exception(TIMEOUT_SECONDS)
    assert error, f"the call succeeded: {future.result()}"
    return error.sqlstate
