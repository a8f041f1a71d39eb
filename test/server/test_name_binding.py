"""The names in an input bind as they do in SQL: when a view is defined, or a statement is planned."""

import pytest

from support.session import FORCE_PARALLEL_SETTINGS

TABLES = """
    DROP SCHEMA IF EXISTS other CASCADE; CREATE SCHEMA other;
    CREATE TABLE edges (source, target) AS VALUES (1, 2);
    CREATE TABLE other.edges (source, target) AS VALUES (77, 78);
    CREATE FUNCTION get_limit() RETURNS int LANGUAGE sql RETURN 10;
    CREATE FUNCTION other.get_limit() RETURNS int LANGUAGE sql RETURN 0"""

CONSTANT_INPUTS = {
    "name": "'edges'",
    "named_argument": "edges => 'scratch.edges'",
    "regclass": "'edges'::regclass",
    "query": "'SELECT edges.source, target FROM edges WHERE source < get_limit()'",
    "concatenation": "'TABLE ' || 'edges'",
    "own_cte": "'WITH edges AS (TABLE edges) TABLE edges'",
    "nested": "$$SELECT source, target FROM gpu_condense('TABLE edges')$$",
}
COMPUTED_INPUT = "format('SELECT * FROM edges WHERE source < get_limit() + %s', 0)"

parametrize_constant_inputs = pytest.mark.parametrize(
    "argument", CONSTANT_INPUTS.values(), ids=CONSTANT_INPUTS
)
parametrize_all_inputs = pytest.mark.parametrize(
    "argument", [*CONSTANT_INPUTS.values(), COMPUTED_INPUT], ids=[*CONSTANT_INPUTS, "computed"]
)
parametrize_view_kinds = pytest.mark.parametrize("kind", ["VIEW", "MATERIALIZED VIEW"])
# The second is planned as a function scan.
parametrize_scan_types = pytest.mark.parametrize(
    "query", ["SELECT node FROM gpu_wcc({})", "SELECT (gpu_wcc({})).node"]
)


@pytest.fixture(autouse=True)
def tables(db):
    db.run_sql(TABLES)


def read_view(db, kind, name="scratch.labels"):
    if kind != "VIEW":
        db.run_sql(f"REFRESH MATERIALIZED VIEW {name}")
    return [node for (node,) in db.fetch_rows(f"SELECT node FROM {name} ORDER BY 1")]


@parametrize_all_inputs
@parametrize_view_kinds
def test_a_view_ignores_the_search_path_and_temporary_tables_of_its_reader(db, kind, argument):
    db.run_sql(f"CREATE {kind} labels AS SELECT * FROM gpu_wcc({argument})")
    db.run_sql("SET search_path = other; CREATE TEMP TABLE edges (source, target) AS VALUES (5, 6)")
    assert read_view(db, kind) == [1, 2]


@parametrize_constant_inputs
@parametrize_view_kinds
def test_a_view_follows_a_rename_and_blocks_a_drop(db, kind, argument):
    db.run_sql(f"CREATE {kind} labels AS SELECT * FROM gpu_wcc({argument})")
    db.run_sql("ALTER TABLE edges RENAME TO links; ALTER TABLE links SET SCHEMA other")
    db.run_sql("CREATE TABLE edges (source, target) AS VALUES (5, 6); INSERT INTO other.links VALUES (2, 3)")
    assert read_view(db, kind) == [1, 2, 3]
    db.assert_sqlstate("DROP TABLE other.links", "2BP01")
    db.run_sql("DROP TABLE edges; DROP TABLE other.links CASCADE")
    assert db.fetch_value("SELECT to_regclass('labels')") is None


def test_both_inputs_of_a_sparse_fit_bind(db):
    db.run_sql("""CREATE TABLE matrix (row_id, col_id, value) AS VALUES (1, 1, 2);
              CREATE TABLE response (row_id, value) AS VALUES (1, 6);
              CREATE VIEW fit AS SELECT * FROM gpu_nnls_sparse(y => 'response', matrix => 'TABLE matrix');
              SET search_path = other""")
    assert db.fetch_value("SELECT coefficient FROM scratch.fit") == pytest.approx(3)
    for table in ("matrix", "response"):
        db.assert_sqlstate(f"DROP TABLE scratch.{table}", "2BP01")


def test_replacing_a_view_moves_its_dependency(db):
    db.run_sql("CREATE VIEW labels AS SELECT * FROM gpu_wcc('edges')")
    db.run_sql(
        "CREATE OR REPLACE VIEW labels AS SELECT * FROM gpu_wcc('TABLE other.edges'); DROP TABLE edges"
    )
    db.run_sql(f"CREATE OR REPLACE VIEW labels AS {db.fetch_value('SELECT pg_get_viewdef($$labels$$)')}")
    assert read_view(db, "VIEW") == [77, 78]
    db.assert_sqlstate("DROP TABLE other.edges", "2BP01")


def test_a_view_inside_create_schema_binds_to_that_schema(db):
    db.run_sql("""DROP SCHEMA other CASCADE;
              CREATE SCHEMA other CREATE TABLE edges (source int, target int)
                                  CREATE VIEW labels AS SELECT * FROM gpu_wcc('edges');
              INSERT INTO other.edges VALUES (5, 6)""")
    assert read_view(db, "VIEW", "other.labels") == [5, 6]


@parametrize_view_kinds
def test_a_view_over_a_missing_table_is_rejected(db, kind):
    db.assert_sqlstate(f"CREATE {kind} labels AS SELECT * FROM gpu_wcc('missing')", "42P01")


def test_a_view_does_not_outlive_a_temporary_input(db):
    db.run_sql("CREATE TEMP TABLE links AS TABLE edges; CREATE VIEW labels AS SELECT * FROM gpu_wcc('links')")
    assert read_view(db, "VIEW") == [1, 2]
    assert 'view "labels" will be dropped with the temporary relation "links"' in db.get_messages("NOTICE")
    db.assert_sqlstate("CREATE MATERIALIZED VIEW stored AS SELECT * FROM gpu_wcc('links')", "0A000")
    db.run_sql("DISCARD TEMP")
    assert db.fetch_value("SELECT to_regclass('labels')") is None


@pytest.mark.parametrize("argument", ["'edges'", "'TABLE edges'"])
def test_binding_grants_no_privileges(db, argument):
    if not db.fetch_value("SELECT to_regrole('analyst')"):
        db.run_sql("CREATE ROLE analyst")
    db.run_sql(f"CREATE VIEW labels AS SELECT * FROM gpu_wcc({argument}); GRANT SELECT ON labels TO analyst")
    db.run_sql(f"SET ROLE analyst; CREATE VIEW own_labels AS SELECT * FROM gpu_wcc({argument})")
    db.assert_sqlstate("TABLE labels", "42501")
    db.assert_sqlstate("TABLE own_labels", "42501")
    db.assert_sqlstate(
        "SELECT * FROM gpu_wcc(gpugraph_bind('x', 'public'::text, 'x'::text, 'edges'::regclass))", "42501"
    )


@pytest.mark.parametrize(
    "arguments", ["1", "'a'::text, 'b'::text", "'a'::text, 'b'::text, 1", "VARIADIC ARRAY['a']"]
)
def test_gpugraph_bind_checks_its_arguments(db, arguments):
    db.assert_sqlstate(f"SELECT gpugraph_bind('edges', {arguments})", "42804")


@pytest.mark.parametrize(
    "comment", ["/*gpugraph */", "/*gpugraph p999:x*/", "/*gpugraph r1:x*/", "/*gpugraph p-1:*/"]
)
def test_a_comment_that_resembles_a_binding_stays_a_comment(db, comment):
    assert db.fetch_value(f"SELECT count(*) FROM gpu_wcc('{comment} TABLE edges')") == 2


@parametrize_all_inputs
@parametrize_scan_types
def test_a_cursor_reads_the_table_that_it_named_when_it_was_opened(db, query, argument):
    db.run_sql(f"BEGIN; DECLARE nodes CURSOR FOR {query.format(argument)}; SET search_path = other")
    assert sorted(db.fetch_rows("FETCH ALL nodes")) == [(1,), (2,)]


@parametrize_constant_inputs
@parametrize_scan_types
def test_an_open_cursor_blocks_truncate(db, query, argument):
    db.run_sql(f"BEGIN; DECLARE nodes CURSOR FOR {query.format(argument)}")
    db.assert_sqlstate("TRUNCATE edges", "55006")


def test_a_cursor_over_a_computed_input_fails_after_truncate(db):
    db.run_sql(f"BEGIN; DECLARE nodes CURSOR FOR SELECT * FROM gpu_wcc({COMPUTED_INPUT}); TRUNCATE edges")
    db.assert_sqlstate("FETCH ALL nodes", "40001")


@parametrize_all_inputs
def test_a_cached_plan_follows_the_search_path_and_a_new_table(db, argument):
    db.run_sql(f"PREPARE smallest AS SELECT min(node) FROM gpu_wcc({argument})")
    assert db.fetch_value("EXECUTE smallest") == 1
    db.run_sql("DROP TABLE edges; CREATE TABLE edges (target, source) AS VALUES (4, 3)")
    assert db.fetch_value("EXECUTE smallest") == 3
    db.run_sql("CREATE OR REPLACE FUNCTION other.get_limit() RETURNS int LANGUAGE sql RETURN 99")
    db.run_sql("SET search_path = other, public")
    assert db.fetch_value("EXECUTE smallest") == (3 if "scratch" in argument else 77)


UNQUALIFIED_INPUTS = [
    argument for argument in [*CONSTANT_INPUTS.values(), COMPUTED_INPUT] if "scratch" not in argument
]


@pytest.mark.parametrize("argument", UNQUALIFIED_INPUTS)
@pytest.mark.parametrize(
    "statement",
    [
        "WITH edges AS (VALUES (8, 9)) SELECT * FROM gpu_wcc({})",
        "WITH edges AS (VALUES (8, 9)) SELECT gpu_wcc({})",
        "WITH edges AS (VALUES (8, 9)) SELECT * FROM (SELECT * FROM gpu_wcc({})) AS merged",
        "WITH edges AS (VALUES (8, 9)), labels AS MATERIALIZED (SELECT * FROM gpu_wcc({})) TABLE labels",
        "CREATE VIEW labels AS WITH edges AS (VALUES (8, 9)) SELECT * FROM gpu_wcc({}); TABLE labels",
    ],
)
def test_a_name_that_matches_an_outer_cte_is_rejected(db, statement, argument):
    assert "a CTE" in str(db.assert_sqlstate(statement.format(argument), "0A000"))


@pytest.mark.parametrize(
    "argument", [value for name, value in CONSTANT_INPUTS.items() if name != "concatenation"]
)
@pytest.mark.parametrize(
    "statement",
    [
        "WITH edges AS (SELECT * FROM gpu_wcc({})) SELECT count(*) FROM edges",
        "WITH labels AS (SELECT * FROM gpu_wcc({})), edges AS (SELECT 1) SELECT count(*) FROM labels",
        "CREATE VIEW labels AS SELECT * FROM gpu_wcc({}); WITH edges AS (SELECT 1) SELECT count(*) FROM labels",
        "CREATE VIEW labels AS WITH edges AS (SELECT * FROM gpu_wcc({})) TABLE edges; SELECT count(*) FROM labels",
    ],
)
def test_a_cte_that_is_out_of_scope_is_ignored(db, statement, argument):
    *definitions, query = statement.format(argument).split("; ")
    db.run_sql("; ".join(definitions))
    assert db.fetch_value(query) == 2


@pytest.mark.parametrize("argument", UNQUALIFIED_INPUTS)
@parametrize_scan_types
def test_a_name_that_matches_a_transition_table_is_rejected(db, query, argument):
    db.run_sql(f"""
        CREATE TABLE log (source int, target int);
        CREATE FUNCTION read_edges() RETURNS trigger LANGUAGE plpgsql
        AS $body$BEGIN PERFORM FROM ({query.format(argument)}) AS nodes; RETURN NULL; END$body$;
        CREATE TRIGGER logged AFTER INSERT ON log REFERENCING NEW TABLE AS edges EXECUTE FUNCTION read_edges()""")
    assert "transition table" in str(db.assert_sqlstate("INSERT INTO log VALUES (5, 6)", "0A000"))


UNSAFE_FUNCTION = """
    CREATE TABLE numbers AS SELECT generate_series(1, 1000) AS i;
    CREATE FUNCTION use_subtransaction(x int) RETURNS int LANGUAGE plpgsql
    AS $$BEGIN PERFORM set_config('work_mem', '5MB', true); RETURN x; EXCEPTION WHEN division_by_zero THEN RETURN 0; END$$"""
UNSAFE_INPUT = "SELECT use_subtransaction(source) AS source, target FROM edges"


@pytest.mark.parametrize(
    "argument", [f"'{UNSAFE_INPUT}'", f"$$SELECT * FROM gpu_condense('{UNSAFE_INPUT}')$$"]
)
@pytest.mark.parametrize(
    "query",
    [
        "WITH c AS MATERIALIZED (SELECT count(*) FROM numbers) SELECT max(count), count(*) FROM c, gpu_wcc({})",
        "SELECT (SELECT count(*) FROM numbers), (SELECT count(*) FROM gpu_wcc({}))",
        "SELECT * FROM (SELECT count(*) FROM numbers) a, (SELECT count(*) FROM gpu_wcc({})) b",
    ],
)
def test_a_constant_parallel_unsafe_input(db, query, argument):
    db.run_sql(UNSAFE_FUNCTION)
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    assert db.fetch_row(query.format(argument)) == (1000, 2)


@pytest.mark.parametrize(
    "change",
    [
        f"CREATE OR REPLACE VIEW links AS {UNSAFE_INPUT}",
        """CREATE OR REPLACE FUNCTION get_same(x int) RETURNS int LANGUAGE plpgsql
           AS 'BEGIN RETURN use_subtransaction(x); END'""",
    ],
    ids=["view", "function"],
)
def test_a_cached_plan_is_invalidated_when_its_input_changes(db, change):
    db.run_sql(UNSAFE_FUNCTION)
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    db.run_sql("""CREATE FUNCTION get_same(x int) RETURNS int LANGUAGE plpgsql PARALLEL SAFE AS 'BEGIN RETURN x; END';
              CREATE VIEW links AS SELECT get_same(source) AS source, target FROM edges;
              PREPARE counts AS SELECT (SELECT count(*) FROM numbers), count(*) FROM gpu_wcc('links')""")
    assert db.fetch_row("EXECUTE counts") == (1000, 2)
    db.run_sql(change)
    assert db.fetch_row("EXECUTE counts") == (1000, 2)
