"""A call reads only what its caller may read, on both read paths."""

import pytest

from support.session import FORCE_PARALLEL_SETTINGS, quote_identifier, quote_literal
from support.workload import CALLS, TABLES, assert_results_correct, create_tables

parametrize_sources = pytest.mark.parametrize(
    "source",
    ["edges", "SELECT source, target FROM edges", "SELECT source, target FROM edges WHERE source > 0"],
    ids=["table", "columns", "filtered"],
)


@pytest.fixture(autouse=True)
def edges(db):
    """Rows that the role `analyst` has no privilege on yet."""
    if not db.fetch_value("SELECT to_regrole('analyst')"):
        db.run_sql("CREATE ROLE analyst")
    db.run_sql("""CREATE TABLE edges (source, target, owner) AS
              VALUES (1, 2, 'analyst'), (2, 3, 'analyst'), (777, 888, 'someone else')""")
    db.apply_settings(FORCE_PARALLEL_SETTINGS)


def fetch_nodes(db, source):
    return [row[0] for row in db.call_function(f"gpu_wcc({quote_literal(source)})")]


def test_every_function_needs_select(db):
    create_tables(db)
    db.run_sql("SET ROLE analyst")
    for call in CALLS.values():
        db.assert_sqlstate(f"SELECT * FROM {call}", "42501")
    db.run_sql(f"RESET ROLE; GRANT SELECT ON {', '.join(TABLES)} TO analyst; SET ROLE analyst")
    assert_results_correct(db)


@parametrize_sources
def test_column_privileges(db, source):
    db.run_sql("GRANT SELECT (source, owner) ON edges TO analyst; SET ROLE analyst")
    db.assert_sqlstate(f"SELECT * FROM gpu_wcc({quote_literal(source)})", "42501")
    db.run_sql(
        "RESET ROLE; REVOKE ALL ON edges FROM analyst; GRANT SELECT (source, target) ON edges TO analyst"
    )
    db.run_sql("SET ROLE analyst")
    assert fetch_nodes(db, source) == [1, 2, 3, 777, 888]


def test_schema_privileges(db):
    db.run_sql("GRANT SELECT ON edges TO analyst; REVOKE ALL ON SCHEMA scratch FROM PUBLIC; SET ROLE analyst")
    db.assert_sqlstate("SELECT * FROM gpu_wcc('scratch.edges')", "42501")


@parametrize_sources
def test_row_security(db, source):
    db.run_sql(
        "GRANT SELECT ON edges TO analyst; ALTER TABLE edges ENABLE ROW LEVEL SECURITY; SET ROLE analyst"
    )
    assert fetch_nodes(db, source) == []
    db.run_sql("RESET ROLE; CREATE POLICY own ON edges USING (owner = current_user); SET ROLE analyst")
    assert fetch_nodes(db, source) == [1, 2, 3]
    db.run_sql("SET row_security = off")
    db.assert_sqlstate(f"SELECT * FROM gpu_wcc({quote_literal(source)})", "42501")


@parametrize_sources
def test_forced_row_security_applies_to_the_owner(db, source):
    db.run_sql("""ALTER TABLE edges OWNER TO analyst, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
              CREATE POLICY own ON edges USING (owner = current_user); SET ROLE analyst""")
    assert fetch_nodes(db, source) == [1, 2, 3]


def test_partitions_use_the_privileges_and_policies_of_the_named_table(db):
    db.run_sql("""CREATE TABLE parent (LIKE edges) PARTITION BY LIST (owner); ALTER TABLE parent ATTACH PARTITION edges DEFAULT;
              GRANT SELECT ON parent TO analyst; SET ROLE analyst""")
    assert fetch_nodes(db, "parent") == [1, 2, 3, 777, 888]
    db.assert_sqlstate("SELECT * FROM gpu_wcc('edges')", "42501")
    db.run_sql("""RESET ROLE; ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
              CREATE POLICY own ON parent USING (owner = current_user); SET ROLE analyst""")
    assert fetch_nodes(db, "parent") == [1, 2, 3]


def test_views_use_owner_privileges_unless_security_invoker_is_set(db):
    db.run_sql("""CREATE VIEW granted AS TABLE edges; CREATE VIEW withheld AS TABLE edges;
              CREATE VIEW invoker WITH (security_invoker) AS TABLE edges;
              GRANT SELECT ON granted, invoker TO analyst; SET ROLE analyst""")
    assert fetch_nodes(db, "granted") == [1, 2, 3, 777, 888]
    db.assert_sqlstate("SELECT * FROM gpu_wcc('invoker')", "42501")
    db.run_sql("RESET ROLE; GRANT SELECT ON edges TO analyst; SET ROLE analyst")
    db.assert_sqlstate("SELECT * FROM gpu_wcc('withheld')", "42501")


def test_a_security_barrier_view_hides_rows_from_the_inputs_filter(db):
    db.run_sql("""CREATE VIEW own WITH (security_barrier) AS SELECT * FROM edges WHERE owner = current_user;
              GRANT SELECT ON own TO analyst; SET ROLE analyst;
              CREATE FUNCTION show(int) RETURNS bool LANGUAGE plpgsql COST 0.001
              AS $$BEGIN RAISE NOTICE '%', $1; RETURN true; END$$""")
    assert fetch_nodes(db, "SELECT * FROM own WHERE show(source)") == [1, 2, 3]
    assert sorted(db.get_messages("NOTICE")) == ["1", "2"]


def test_a_prepared_call_detects_a_revoked_privilege(db):
    db.run_sql(
        "GRANT SELECT ON edges TO analyst; PREPARE labels AS SELECT count(*) FROM gpu_wcc('edges'); SET ROLE analyst"
    )
    assert db.fetch_value("EXECUTE labels") == 5
    db.run_sql("RESET ROLE; REVOKE SELECT ON edges FROM analyst; SET ROLE analyst")
    db.assert_sqlstate("EXECUTE labels", "42501")


def test_execute_privilege(db):
    db.run_sql(
        "BEGIN; GRANT SELECT ON edges TO analyst; REVOKE EXECUTE ON FUNCTION gpu_wcc(text) FROM PUBLIC; SET ROLE analyst"
    )
    assert "gpu_wcc" in str(db.assert_sqlstate("SELECT * FROM gpu_wcc('edges')", "42501"))


def test_estimates_do_not_reveal_the_size_of_a_hidden_table(db):
    estimate = "EXPLAIN (FORMAT JSON) SELECT * FROM gpu_wcc('edges')"
    db.run_sql("ANALYZE edges; SET ROLE analyst")
    db.assert_sqlstate(estimate, "42501")
    db.run_sql("RESET ROLE; GRANT SELECT ON edges TO analyst; ALTER TABLE edges ENABLE ROW LEVEL SECURITY")
    db.run_sql("SET ROLE analyst")
    initial_plan = db.fetch_value(estimate)
    db.run_sql(
        "RESET ROLE; INSERT INTO edges SELECT i, i FROM generate_series(1, 50000) i; ANALYZE edges; SET ROLE analyst"
    )
    assert db.fetch_value(estimate) == initial_plan


def test_an_error_does_not_list_the_columns_of_a_hidden_table(db):
    db.run_sql("CREATE TABLE hidden (salary int, bonus int, secret_plan text); SET ROLE analyst")
    for call in ("gpu_wcc('hidden')", "gpu_nnls('hidden')"):
        assert "secret_plan" not in str(db.assert_sqlstate(f"SELECT * FROM {call}", "42501"))


@pytest.mark.parametrize("setting", ["threads", "memory_limit", "max_gpu_connections"])
def test_server_wide_settings_need_a_superuser(db, setting):
    db.run_sql("SELECT gpugraph_last_run(); SET ROLE analyst")
    db.assert_sqlstate(f"SET gpugraph.{setting} = 1", "42501")


@pytest.mark.parametrize(
    "name", ['a"b', "a'b", "x; DROP TABLE edges; --", "Größe 表", "select", "a.b", "%s %n"]
)
def test_identifiers_with_special_characters_are_quoted(db, name):
    quoted = quote_identifier(name)
    db.run_sql(f"CREATE TABLE {quoted} ({quoted}, other) AS VALUES (1, 2), (2, 4)")
    assert fetch_nodes(db, quoted) == fetch_nodes(db, f"SELECT * FROM {quoted} WHERE other > 0") == [1, 2, 4]
    fit = db.call_function(
        f"gpu_nnls({quote_literal(quoted)}, y => 'other', x => ARRAY[{quote_literal(name)}])"
    )
    assert [row[:2] for row in fit] == [(name, pytest.approx(2))]
    assert db.fetch_value("SELECT count(*) FROM edges") == 3


def test_shadowing_functions_on_the_search_path_are_never_called(db):
    create_tables(db)
    shadows = db.fetch_rows("""
        SELECT format('CREATE FUNCTION scratch.%I(%s) RETURNS int LANGUAGE sql AS $$SELECT 1 / (random() * 0)::int$$',
                      proname, replace(oidvectortypes(proargtypes), '"any"', 'anyelement'))
        FROM pg_proc WHERE (proname LIKE '%gpugraph%' OR proname IN ('count', 'float8', 'int8', 'text'))
                       AND NOT 'internal'::regtype = ANY (proargtypes)""")
    for (statement,) in shadows:
        db.run_sql(statement)
    db.run_sql("SET search_path = scratch, pg_catalog")
    assert (
        db.fetch_value(
            "SELECT max(size) FROM public.gpu_wcc('SELECT source::int2, target FROM edges WHERE source > 0')"
        )
        == 3
    )
    fit = "SELECT coefficient FROM public.gpu_nnls('SELECT target * 2.0 AS y, target FROM edges WHERE source > 0')"
    assert db.fetch_value(fit) == pytest.approx(2)
