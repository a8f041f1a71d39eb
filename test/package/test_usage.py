"""What an administrator does with an installed extension. Each test has its own cluster."""

import pytest

from installation import run_command

TABLES = """
    CREATE TABLE edges (source bigint, target bigint);
    INSERT INTO edges VALUES (1, 2), (2, 1), (2, 3);
    CREATE TABLE samples (a float8, b float8, y float8);
    INSERT INTO samples VALUES (1, 0, 2), (0, 1, -1), (0, 0, 1);
"""
# Queries, with a placeholder for the extension's schema, and their results.
EXPECTED_RESULTS = {
    "SELECT node, component, size FROM {}gpu_scc('public.edges') ORDER BY 1": "1|1|2 2|1|2 3|3|1",
    "SELECT term, round(coefficient::numeric, 6) FROM {}gpu_nnls('public.samples') ORDER BY 1": (
        "a|2.000000 b|0.000000"
    ),
    """SELECT node, depth
       FROM {}gpu_bfs('SELECT source::text, target::text FROM public.edges', ARRAY['3'], direction => 'in')
       ORDER BY 1""": "1|2 2|1 3|0",
}
CATALOG_SIZES = "SELECT " + ", ".join(
    f"(SELECT count(*) FROM pg_{name})" for name in ("proc", "type", "class", "cast", "description", "depend")
)


def run_statements(cluster, *statements, database="postgres"):
    commands = (f"--command={sql}" for sql in statements)
    return " ".join(cluster.run_psql("-qAt", "-d", database, *commands).split())


def assert_expected_results(cluster, schema=""):
    for sql, expected in EXPECTED_RESULTS.items():
        assert run_statements(cluster, sql.format(schema)) == expected


@pytest.fixture
def cluster(installed_cluster):
    run_statements(installed_cluster, TABLES)
    return installed_cluster


def test_functions_run_and_drop_extension_leaves_no_catalog_row(cluster):
    run_statements(cluster, "CREATE DATABASE unmodified")
    assert_expected_results(cluster)
    run_statements(cluster, "DROP EXTENSION gpugraph", "DROP TABLE edges, samples")
    assert run_statements(cluster, CATALOG_SIZES) == run_statements(
        cluster, CATALOG_SIZES, database="unmodified"
    )


def test_the_extension_works_in_another_schema(cluster):
    run_statements(cluster, "DROP EXTENSION gpugraph", 'CREATE SCHEMA "Graph tools"', "CREATE SCHEMA moved")
    run_statements(cluster, 'CREATE EXTENSION gpugraph SCHEMA "Graph tools"')
    assert_expected_results(cluster, '"Graph tools".')
    # One connection calls before and after the move, so a stale cache entry would be detected.
    sql, expected = next(iter(EXPECTED_RESULTS.items()))
    move = "ALTER EXTENSION gpugraph SET SCHEMA moved"
    actual = run_statements(cluster, sql.format('"Graph tools".'), move, sql.format("moved."))
    assert actual == f"{expected} {expected}"


def test_views_survive_dump_and_restore(cluster, tmp_path):
    for index, sql in enumerate(EXPECTED_RESULTS):
        run_statements(cluster, f"CREATE VIEW view{index} AS {sql.format('')}")
        # Restoring refreshes this one, so it calls the function under an empty search_path.
        run_statements(cluster, f"CREATE MATERIALIZED VIEW stored{index} AS {sql.format('')}")
    dump = tmp_path / "dump"
    run_command(["pg_dump", "--format=custom", f"--file={dump}"], env=cluster.env)
    run_statements(cluster, "CREATE DATABASE restored")
    run_command(["pg_restore", "--exit-on-error", "--dbname=restored", dump], env=cluster.env)
    for index, expected in enumerate(EXPECTED_RESULTS.values()):
        for view in (f"view{index}", f"stored{index}"):
            assert (
                run_statements(cluster, f"SELECT * FROM {view} ORDER BY 1", database="restored") == expected
            )
