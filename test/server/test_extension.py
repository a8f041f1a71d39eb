"""The extension as a database object: schemas, dumps, comments and removal."""

from installation import run_command
from support.workload import assert_results_correct, create_tables

MEMBERS = """pg_proc JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = pg_proc.oid AND deptype = 'e'
             AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'gpugraph')"""


def test_every_function_has_a_comment(db):
    commented = db.fetch_rows(f"SELECT proname, obj_description(pg_proc.oid, 'pg_proc') FROM {MEMBERS}")
    assert commented and [name for name, comment in commented if not comment] == []


def test_installing_moving_and_dropping_on_one_connection(connect, create_database):
    session = connect(database=create_database())
    session.run_sql('CREATE SCHEMA scratch; CREATE SCHEMA "Graph Tools"; CREATE SCHEMA moved')
    create_tables(session)
    for change, schema in [
        ('CREATE EXTENSION gpugraph SCHEMA "Graph Tools"', '"Graph Tools"'),
        ("ALTER EXTENSION gpugraph SET SCHEMA moved", "moved"),
        ("DROP EXTENSION gpugraph; CREATE EXTENSION gpugraph SCHEMA public", "public"),
    ]:
        session.run_sql(f"{change}; SET search_path = scratch")
        assert session.fetch_value(f"SELECT count(*) FROM {schema}.gpu_wcc('VALUES (1, 2)')") == 2
        session.run_sql(f"SET search_path = scratch, {schema}")
        assert_results_correct(session)
    session.run_sql("DROP EXTENSION gpugraph")
    assert session.fetch_value("SELECT count(*) FROM pg_proc WHERE proname LIKE 'gpu%'") == 0


def test_views_survive_dump_and_restore(db, connect, create_database):
    create_tables(db)
    views = {
        "labels": "gpu_scc('scratch.ring', NULL::text)",
        "reach": "gpu_bfs('scratch.ring', 7, max_depth => 3)",
        "fit": "gpu_nnls('SELECT 6 AS y, 2 AS a', upper => '{1}')",
    }
    for name, call in views.items():
        db.run_sql(f"CREATE VIEW {name} AS SELECT * FROM {call}")
    copy = create_database()

    dump = run_command(["pg_dump", "--schema=scratch", "--extension=gpugraph"], env=db.cluster.env)
    db.cluster.run_psql("--dbname", copy, input=dump)

    restored = connect(database=copy)
    for name, call in views.items():
        assert restored.call_function(name) == db.call_function(call)
