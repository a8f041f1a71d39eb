"""Views over calls survive dumps, and those of version 0.1.0 survive the upgrade."""

import pytest

from installation import run_command
from support.workload import CALLS, RELEASED_CALLS, create_tables

MEMBER_DEFINITIONS = """
    SELECT pg_describe_object(classid, objid, 0), obj_description(objid),
           CASE WHEN classid = 'pg_proc'::regclass THEN pg_get_functiondef(objid) END
    FROM pg_depend WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'gpugraph')
    ORDER BY 1"""
# The step that CHANGELOG.md gives for a view of version 0.1.0.
REDEFINE = "SELECT format('CREATE OR REPLACE VIEW %s AS %s', '{0}'::regclass, pg_get_viewdef('{0}'))"


@pytest.fixture
def open_database(db, connect):
    """Opens a new database with the extension at the given version, or without it."""

    def open_new_database(name, version=None):
        db.run_sql(f"DROP DATABASE IF EXISTS {name} (FORCE)")
        db.run_sql(f"CREATE DATABASE {name} TEMPLATE template0")
        session = connect(database=name)
        session.run_sql("SET search_path = public")
        if version:
            session.run_sql(f"CREATE EXTENSION gpugraph VERSION '{version}'")
        return session

    return open_new_database


def copy_database(db, tmp_path, *restore_options):
    dump = tmp_path / "dump"
    run_command(["pg_dump", "--format=custom", f"--file={dump}", "original"], env=db.cluster.env)
    run_command(
        ["pg_restore", "--exit-on-error", "--dbname=restored", *restore_options, dump], env=db.cluster.env
    )


def create_views(session, calls):
    """Returns their names. The views sort before their tables, as a dump orders objects without dependencies."""
    create_tables(session)
    for name, call in calls.items():
        session.run_sql(f"CREATE VIEW a_{name} AS SELECT * FROM {call}")
    return [f"a_{name}" for name in calls]


def read_views(session, names):
    """Floating-point values are rounded, since the order of a parallel sum varies."""
    return {
        name: [
            [round(v, 6) if isinstance(v, float) else v for v in row] for row in session.call_function(name)
        ]
        for name in names
    }


@pytest.mark.parametrize("job_count", [1, 3])
def test_views_restore_in_order_and_stay_bound(db, open_database, tmp_path, job_count):
    original, restored = open_database("original", "0.2.0"), open_database("restored")
    names = create_views(original, CALLS)
    original.run_sql("""
        CREATE SCHEMA "My Graphs"; SET search_path = "My Graphs", public;
        CREATE TABLE edges (source, target) AS VALUES (1, 2), (2, 3), (3, 1), (3, 4);
        CREATE FUNCTION is_used(int) RETURNS bool LANGUAGE sql RETURN $1 > 0;
        CREATE MATERIALIZED VIEW z_edges AS TABLE edges;
        CREATE VIEW y_edges AS TABLE z_edges;
        CREATE MATERIALIZED VIEW public.b_name AS SELECT * FROM gpu_scc('edges');
        CREATE MATERIALIZED VIEW public.b_over_view AS SELECT * FROM gpu_scc('y_edges');
        CREATE MATERIALIZED VIEW public.b_query AS SELECT * FROM gpu_scc('SELECT * FROM z_edges WHERE is_used(source)');
        CREATE MATERIALIZED VIEW public.a_nested AS
            SELECT * FROM gpu_wcc($$SELECT source, target FROM gpu_condense('SELECT node, component FROM b_query')$$);
        ALTER MATERIALIZED VIEW z_edges RENAME TO zz_edges""")
    names += ["b_name", "b_over_view", "b_query", "a_nested"]

    copy_database(db, tmp_path, f"--jobs={job_count}")

    restored.run_sql("SET search_path = public")
    assert read_views(restored, names) == read_views(original, names)
    assert restored.fetch_value("SELECT count(*) FROM a_nested") == 3
    restored.assert_sqlstate("DROP TABLE ring", "2BP01")
    assert "b_query" in str(restored.assert_sqlstate('DROP MATERIALIZED VIEW "My Graphs".zz_edges', "2BP01"))


def test_the_upgrade_keeps_views_and_equals_a_new_installation(open_database):
    session = open_database("original", "0.1.0")
    names = create_views(session, RELEASED_CALLS)
    for name, call in RELEASED_CALLS.items():
        session.run_sql(f"CREATE MATERIALIZED VIEW m_{name} AS SELECT * FROM {call} WITH NO DATA")
    expected = read_views(session, names)

    session.run_sql("ALTER EXTENSION gpugraph UPDATE")

    assert read_views(session, names) == expected
    for name in RELEASED_CALLS:
        session.run_sql(f"REFRESH MATERIALIZED VIEW m_{name}")
        assert read_views(session, [f"m_{name}"])[f"m_{name}"] == expected[f"a_{name}"]
    assert "m_gpu_scc" in str(session.assert_sqlstate("DROP TABLE ring", "2BP01"))
    for name in names:
        session.run_sql(session.fetch_value(REDEFINE.format(name)))
    session.run_sql("CREATE TEMP TABLE ring (source int, target int)")
    assert read_views(session, names) == expected

    new = open_database("restored")
    new.run_sql("CREATE EXTENSION gpugraph")
    assert session.fetch_rows(MEMBER_DEFINITIONS) == new.fetch_rows(MEMBER_DEFINITIONS)


def test_a_dump_of_version_0_1_0_restores(db, open_database, tmp_path):
    original, restored = open_database("original", "0.1.0"), open_database("restored")
    names = create_views(original, RELEASED_CALLS)

    original.run_sql("CREATE MATERIALIZED VIEW a_stored AS SELECT * FROM gpu_scc('public.ring')")
    original.run_sql(
        "CREATE MATERIALIZED VIEW a_unqualified AS SELECT * FROM gpu_scc('TABLE ring') WITH NO DATA"
    )
    # Marked as populated, which version 0.1.0 achieves only on PostgreSQL 15 and 16.
    original.run_sql("UPDATE pg_class SET relispopulated = true WHERE relname = 'a_unqualified'")

    copy_database(db, tmp_path)

    assert restored.fetch_value("SELECT extversion FROM pg_extension WHERE extname = 'gpugraph'") == "0.2.0"
    assert read_views(restored, names) == read_views(original, names)
    assert (
        restored.call_function("a_stored")
        == restored.call_function("a_unqualified")
        == original.call_function("a_stored")
    )


def test_refresh_binds_an_old_view_as_its_owner(db, open_database):
    session = open_database("original", "0.1.0")
    if not db.fetch_value("SELECT to_regrole('analyst')"):
        db.run_sql("CREATE ROLE analyst")
    session.run_sql("""
        GRANT CREATE ON SCHEMA public TO analyst; SET ROLE analyst;
        CREATE FUNCTION get_input() RETURNS text LANGUAGE plpgsql IMMUTABLE
        AS $$BEGIN RAISE NOTICE '%', current_user; RETURN 'VALUES (1, 2)'; END$$;
        CREATE MATERIALIZED VIEW labels AS SELECT * FROM gpu_wcc(get_input()) WITH NO DATA;
        RESET ROLE; ALTER EXTENSION gpugraph UPDATE; REFRESH MATERIALIZED VIEW labels""")
    assert set(session.get_messages("NOTICE")) == {"analyst"}
