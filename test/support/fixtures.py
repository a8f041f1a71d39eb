"""Clusters and connections. Each pytest process has its own, so `pytest -n` is safe."""

import contextlib
import os
import re
from pathlib import Path

import pytest

from cluster import start_temporary_cluster
from installation import create_temporary_installation
from support.modes import MODE_SETTINGS
from support.session import TIMEOUT_SECONDS, Session

SERVER_SETTINGS = {
    "max_connections": 60,
    "max_worker_processes": 16,
    "statement_timeout": f"{TIMEOUT_SECONDS}s",
    "synchronous_commit": "off",
    "autovacuum": "off",
}
CRASH_PATTERN = re.compile(
    r"terminated by signal|reinitializing|Sanitizer|runtime error:|TRAP:|(?:reference|resource).*(?:leak|not closed)"
    r"|========= (?!COMPUTE-SANITIZER)"
)


@pytest.fixture(scope="session")
def installation():
    with create_temporary_installation() as temporary_installation:
        yield temporary_installation


@pytest.fixture(scope="session")
def shared_cluster(installation):
    with start_temporary_cluster(SERVER_SETTINGS, installation) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def shared_session(shared_cluster):
    """Most tests share one connection, because each new one initializes CUDA again."""
    with contextlib.closing(Session(shared_cluster)) as session:
        yield session


@pytest.fixture(scope="session")
def gpu_unavailable_reason(shared_session):
    """None if a GPU is usable."""
    gpus = shared_session.fetch_rows("SELECT usable, reason FROM gpugraph_devices() WHERE device <> 'cpu'")
    return None if any(usable for usable, _ in gpus) else gpus[0][1]


@pytest.fixture(scope="session")
def fault_injection_cluster(installation, gpu_unavailable_reason):
    """A cluster whose build supports gpugraph.fault."""
    with contextlib.ExitStack() as stack:
        if "FAULTS" not in installation.variables:
            without_cuda = {"CUDA": "no"} if gpu_unavailable_reason else {}
            installation = stack.enter_context(create_temporary_installation(FAULTS="1", **without_cuda))
        yield stack.enter_context(start_temporary_cluster(SERVER_SETTINGS, installation))


@pytest.fixture
def mode():
    """The decorators of support/modes.py override this."""
    return "cpu"


@pytest.fixture
def settings(request, mode, gpu_unavailable_reason):
    if mode.startswith("gpu") and gpu_unavailable_reason:
        pytest.skip(f"no usable GPU: {gpu_unavailable_reason}")
    is_uncached = request.node.get_closest_marker("uncached")
    return MODE_SETTINGS[mode] | ({"gpugraph.cache_size": 0} if is_uncached else {})


@contextlib.contextmanager
def assert_no_crash(cluster):
    with open(cluster.log_path, errors="replace") as log:
        log.seek(0, os.SEEK_END)
        yield
        new_text = log.read()
    assert not CRASH_PATTERN.search(new_text), new_text[-6000:]


def recreate_scratch_schema(session):
    session.run_sql(
        "DROP SCHEMA IF EXISTS scratch CASCADE; CREATE SCHEMA scratch; GRANT ALL ON SCHEMA scratch TO PUBLIC"
    )
    session.notices.clear()


def configure_session(session, settings):
    session.apply_settings(settings)
    session.run_sql("SET search_path = scratch, public")


@pytest.fixture
def db(settings, shared_session):
    """The shared connection, set to the test's mode, in an empty schema."""
    session = shared_session
    session.run_sql("ROLLBACK; RESET ROLE; RESET ALL; CLOSE ALL; DEALLOCATE ALL; DISCARD TEMP")
    configure_session(session, settings)
    recreate_scratch_schema(session)
    with assert_no_crash(session.cluster):
        yield session


@pytest.fixture
def connect(settings, shared_cluster):
    """Opens further connections like `db`, to any cluster, and closes them after the test."""
    with contextlib.ExitStack() as stack:

        def open_session(cluster=shared_cluster, **connection_options):
            stack.enter_context(assert_no_crash(cluster))
            session = stack.enter_context(contextlib.closing(Session(cluster, **connection_options)))
            configure_session(session, settings)
            return session

        yield open_session


@pytest.fixture
def fault_injection_session(connect, fault_injection_cluster):
    """A new connection to the cluster that supports gpugraph.fault."""
    session = connect(fault_injection_cluster)
    recreate_scratch_schema(session)
    return session


@pytest.fixture
def start_private_cluster(installation, connect):
    """Starts a cluster for this test alone, and returns a connection to it."""
    with contextlib.ExitStack() as stack:

        def start_cluster(settings=None, **options):
            cluster = stack.enter_context(
                start_temporary_cluster(SERVER_SETTINGS | (settings or {}), installation, **options)
            )
            return connect(cluster)

        yield start_cluster


@pytest.fixture
def create_database(db):
    """Creates an empty database on the shared cluster, and returns its name."""

    def recreate_database(options=""):
        db.run_sql("DROP DATABASE IF EXISTS other (FORCE)")
        db.run_sql(f"CREATE DATABASE other TEMPLATE template0 {options}")
        return "other"

    return recreate_database


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("GPUGRAPH_DATA"):
        pytest.skip("GPUGRAPH_DATA does not name the public data directory")
    return Path(os.environ["GPUGRAPH_DATA"])
