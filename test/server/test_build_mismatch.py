"""Installing another build while a connection is open raises an error that says to reconnect."""

import os
import re
import struct
import subprocess

import pytest

from cluster import start_temporary_cluster
from installation import PG_CONFIG, ROOT, create_temporary_installation, run_command
from support.session import FORCE_PARALLEL_SETTINGS

ENGINE, LIBRARY = "gpugraph-engine", "gpugraph.so"
CALL = "SELECT count(*) FROM gpu_wcc('public.edges')"
FIRST_RELEASE_COMMIT = "082b4eb"


@pytest.fixture(scope="module")
def private_cluster():
    with (
        create_temporary_installation() as installation,
        start_temporary_cluster(installation=installation) as cluster,
    ):
        cluster.run_psql("-c", "CREATE TABLE edges AS SELECT i, i + 1 AS j FROM generate_series(1, 9999) i")
        yield cluster


@pytest.fixture
def binaries(private_cluster):
    directory = private_cluster.installation.get_directory("pkglibdir")
    return {name: (directory / name).read_bytes() for name in (ENGINE, LIBRARY)}


@pytest.fixture
def install_files(private_cluster, binaries):
    """Replaces files as a package manager does, and restores them after the test."""

    def replace_files(contents):
        for name, content in contents.items():
            path = private_cluster.installation.get_directory("pkglibdir") / name
            path.unlink()
            path.write_bytes(content)
            path.chmod(0o755)

    yield replace_files
    replace_files(binaries)


@pytest.fixture
def other_build(binaries):
    """Copies of the binaries with another build identifier."""
    candidates = [set(re.findall(rb"([0-9a-f]{24})\0{8}", content)) for content in binaries.values()]
    (build_id,) = set.intersection(*candidates)
    return {name: content.replace(build_id, build_id[::-1]) for name, content in binaries.items()}


def assert_reconnect_error(session, query=CALL):
    error = session.assert_sqlstate(query, "58000")
    assert "reconnect" in error.diag.message_primary
    return error.diag.message_detail


def test_an_engine_of_another_build(private_cluster, connect, install_files, other_build):
    session = connect(private_cluster)
    session.run_sql("LOAD 'gpugraph'")
    install_files(other_build)
    for query in (CALL, CALL, "SELECT * FROM gpugraph_devices()"):
        assert ENGINE in assert_reconnect_error(session, query)
    assert connect(private_cluster).fetch_value(CALL) == 10_000


def test_parallel_workers_of_another_build(private_cluster, connect, install_files, other_build):
    session = connect(private_cluster)
    session.apply_settings(FORCE_PARALLEL_SETTINGS | {"parallel_leader_participation": "off"})
    assert session.fetch_value(CALL) == 10_000
    install_files(other_build)
    assert "parallel worker" in assert_reconnect_error(session)


@pytest.mark.parametrize(
    "change, cause",
    [
        ("UPDATE pg_extension SET extversion = '10.0.0' WHERE extname = 'gpugraph'", "10.0.0"),
        ("UPDATE pg_proc SET prosrc = 'gpu_future' WHERE proname = 'gpu_wcc'", "gpu_wcc(text)"),
    ],
)
def test_sql_objects_of_a_later_version(private_cluster, connect, change, cause):
    session = connect(private_cluster)
    session.run_sql(f"LOAD 'gpugraph'; BEGIN; {change}")
    assert cause in assert_reconnect_error(session)
    session.run_sql("ROLLBACK")


def test_the_engine_reports_a_mismatch_at_the_offset_of_the_first_release(private_cluster):
    error_offset, internal_error_code = 13584, 7
    engine = private_cluster.installation.get_directory("pkglibdir") / ENGINE
    with open(os.memfd_create("control"), "r+b", buffering=0) as shared:
        shared.truncate(1 << 16)
        subprocess.run(["sh", "-c", 'exec "$0" 3<&0', engine], stdin=shared)
        error_code, text = struct.unpack("I256s", os.pread(shared.fileno(), 260, error_offset))
    assert error_code == internal_error_code and b"reconnect" in text


@pytest.mark.long
def test_the_first_release_in_both_directions(private_cluster, connect, install_files, binaries, tmp_path):
    archive = subprocess.run(f"git archive {FIRST_RELEASE_COMMIT}", shell=True, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the git history")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    run_command(["make", "-j2", "-C", tmp_path, "CUDA=no", f"PG_CONFIG={PG_CONFIG}", "COPT=-std=gnu17"])
    released = {ENGINE: (tmp_path / "build" / ENGINE).read_bytes()}
    released[LIBRARY] = (tmp_path / LIBRARY).read_bytes()

    current_session = connect(private_cluster)
    current_session.run_sql("LOAD 'gpugraph'")
    install_files(released)
    assert_reconnect_error(current_session)

    without_engine, with_engine = connect(private_cluster), connect(private_cluster)
    without_engine.run_sql("LOAD 'gpugraph'")
    with_engine.apply_settings(FORCE_PARALLEL_SETTINGS | {"parallel_leader_participation": "off"})
    assert with_engine.fetch_value(CALL) == 10_000
    install_files(binaries)
    assert_reconnect_error(without_engine)
    assert_reconnect_error(with_engine)
