"""cuSOLVER reports exhausted GPU memory with several statuses when its handle is created. A mock library returns each."""

import pytest

from installation import create_readable_temporary_directory, run_command
from support.modes import run_on_gpu

pytestmark = pytest.mark.uncached

CUSOLVER_MAJOR_VERSIONS = range(11, 15)
STATUSES = {"not_initialized": 1, "allocation_failed": 2, "internal_error": 7}
FIT = "SELECT max(abs(coefficient - 2)) < 1e-9 FROM gpu_nnls_sparse('matrix', 'response')"


def build_mock_libraries(directory, status):
    """dlopen() returns a preloaded library that has the requested soname."""
    source = directory / "mock.c"
    source.write_text(f"int cusolverDnCreate(void *handle) {{ return {status}; }}\n")
    libraries = [directory / f"libcusolver.so.{major}" for major in CUSOLVER_MAJOR_VERSIONS]
    for library in libraries:
        run_command(
            ["cc", "-shared", "-fPIC", f"-Wl,-soname,{library.name}", source, "-o", library], umask=0o022
        )
    return " ".join(map(str, libraries))


@run_on_gpu
@pytest.mark.parametrize("status", STATUSES)
def test_failed_handle_creation_is_out_of_memory(start_private_cluster, status):
    with create_readable_temporary_directory() as directory:
        session = start_private_cluster(
            environment={"LD_PRELOAD": build_mock_libraries(directory, STATUSES[status])}
        )
        session.run_sql("""CREATE TABLE matrix AS SELECT i AS row_id, i % 5 AS col_id, 1.0 AS value
                       FROM generate_series(1, 100000) AS i;
                       CREATE TABLE response AS SELECT row_id, 2 * value AS value FROM matrix""")
        # With cuSPARSE loaded, `auto` starts the fit on the GPU and needs cuSOLVER only for the factorization.
        session.apply_settings({"gpugraph.device": "gpu", "gpugraph.threads": 1})
        assert session.fetch_value("SELECT count(*) FROM gpu_pagerank('VALUES (1, 2)')") == 2

        session.apply_settings({"gpugraph.device": "auto"})
        assert session.fetch_value(FIT)
        last_run = session.get_last_run()
        assert last_run["device"] == "cpu" and "could not allocate" in last_run["reason"]

        session.apply_settings({"gpugraph.device": "gpu"})
        session.assert_sqlstate(FIT, "53200")
