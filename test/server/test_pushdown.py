"""Random statements over a call return what they return over a table of its rows, with and without workers."""

import pytest

from support.modes import run_on_both_devices
from support.seeds import create_rng
from support.session import FORCE_PARALLEL_SETTINGS, quote_literal

# Each key type's expression of the integer `i`, and its output type.
KEYS = {
    "bigint": ("(i - 100) * 3000000000", "bigint"),
    "integer": ("i * 2 - 100", "integer"),
    "text": ("(ARRAY['a', 'B', 'é', ''])[i % 4 + 1] || repeat('x', i % 11) || i", "text"),
    "varchar": ("('k' || i)::varchar", "varchar"),
    "integer as text": ("i", "text"),
    "uuid": ("md5(i::text)::uuid", "uuid"),
    "numeric": ("i / 4.0", "numeric"),
    "float": ("(CASE i WHEN 7 THEN 'NaN' WHEN 8 THEN '-Infinity' ELSE i - 9.5 END)::float8", "float8"),
    "date": ("date '2000-01-01' + i", "date"),
    "date as text": ("date '2000-01-01' + i", "text"),
}
CALLS = [
    "gpu_scc('edges', NULL::{type})",
    "gpu_toposort('edges', NULL::{type})",
    "gpu_condense('edges', NULL::{type})",
    "gpu_pagerank('edges', key_type => NULL::{type})",
    "gpu_shortest_paths('edges', {start}::{type})",
]
# These have nullable columns, `grp`, a single column or keys that are not nodes. All their values are exact.
IRREGULAR_CALLS = [
    "gpu_route('events', ARRAY[{start}::{type}], ARRAY(SELECT key FROM keys WHERE i < 40), 'both')",
    "gpu_distances('events', {start}::{type}, direction => 'both', max_distance => 9)",
    "gpu_simple_cycles('events', key_type => NULL::{type}, max_length => 14)",
    "gpu_bridges('edges', NULL::{type})",
    "(SELECT * FROM gpu_articulation_points('events', NULL::{type}))",
    "gpu_spanning_forest('events', NULL::{type}, group_by => 'tenant')",
    "gpu_scc('events', NULL::{type}, group_by => 'weight')",
    "gpu_reach_counts('events', NULL::{type})",
    "gpu_link_records('events', NULL::{type}, '{{target}}', id => 'source')",
    "gpu_predict('events', $$SELECT 'id' AS term, 0.5 AS coefficient$$, NULL::{type}, id => 'source')",
]
NUMBERS = {
    "int": ["0", "-1", "2::smallint", "3000000000", "2.5", "1e0::float8", "(-9223372036854775807 - 1)"],
    "float": ["0", "'NaN'::float8", "'-0'::float8", "'Infinity'::float4", "0.002::float4", "1.5", "3"],
}
OPERATORS = ["=", "<>", "<", "<=", ">", ">="]


def create_edges(db, rng, key):
    pairs = [(0, 1), *rng.integers(300, size=(450, 2)).tolist()]
    rows = ", ".join(f"({source}, {target}, {rng.integers(1, 4)})" for source, target in pairs)
    db.run_sql(f"""
        CREATE TABLE keys AS SELECT i, {key} AS key FROM generate_series(0, 320) i;
        CREATE TABLE edges AS SELECT a.key AS source, b.key AS target, weight FROM (VALUES {rows}) v (s, t, weight)
            JOIN keys a ON a.i = s JOIN keys b ON b.i = t;
        ANALYZE edges, keys""")


class StatementGenerator:
    """Statements whose rows do not depend on the plan, with {rows} for the relation."""

    def __init__(self, db, rng, extra_values):
        self.rng = rng
        self.types = dict(
            db.fetch_rows("""SELECT attname::text, atttypid::regtype::text FROM pg_attribute
            WHERE attrelid = 'stored'::regclass AND attnum > 0""")
        )
        self.columns = sorted(self.types)
        self.values = {}
        for column, type_name in self.types.items():
            texts = db.fetch_rows(
                f"SELECT DISTINCT {column}::text FROM stored WHERE {column} IS NOT NULL ORDER BY 1"
            )
            self.values[column] = [f"{quote_literal(text)}::{type_name}" for (text,) in texts]
            self.values[column] += extra_values.get(type_name, [])
            self.values[column] = self.values[column] or [f"NULL::{type_name}"]

    def choose(self, choices):
        return choices[self.rng.integers(len(choices))]

    def generate_operand(self, column):
        type_name = self.types[column]
        numbers = NUMBERS.get({"bigint": "int", "integer": "int", "double precision": "float"}.get(type_name))
        if self.rng.random() < 0.05:
            return f"NULL::{type_name}"
        return self.choose(numbers if numbers and self.rng.random() < 0.3 else self.values[column])

    def generate_filter(self):
        column, operator = self.choose(self.columns), self.choose(OPERATORS)
        type_name = self.types[column]
        other = self.choose([name for name in self.columns if self.types[name] == type_name])
        collation = self.choose(["", ' COLLATE "C"']) if type_name == "text" else ""
        operands = ", ".join(self.generate_operand(column) for _ in range(self.choose([2, 5, 40, 600])))
        return self.choose(
            [
                f"{column} {operator} {self.generate_operand(column)}{collation}",
                f"{self.generate_operand(column)} {operator} {column}",
                f"{column} {operator} {other}",
                f"{column} = ANY (ARRAY[{operands}])",
                f"{column} IN ({operands})",
                self.choose(
                    [
                        f"{column} IS NOT NULL",
                        f"{column} NOT IN ({operands})",
                        f"{column} < ALL (ARRAY[{operands}])",
                    ]
                ),
                self.choose([column, f"NOT {column}"]) if type_name == "boolean" else "true",
            ]
        )

    def generate_statement(self):
        """Returns the statement, and whether the order of its rows is defined."""
        filters = " AND ".join(self.generate_filter() for _ in range(self.choose([0, 1, 1, 2]))) or "true"
        source = "FROM {rows} r WHERE " + filters
        columns = self.rng.permutation(self.columns)[: self.rng.integers(1, len(self.columns) + 1)].tolist()
        listed = ", ".join(columns)
        order = ", ".join(
            column + self.choose(["", " DESC"]) + self.choose(["", " NULLS FIRST", " NULLS LAST"])
            for column in columns
        )
        count, offset = self.choose([0, 1, 3, 10, 100]), self.choose([0, 0, 2])
        return self.choose(
            [
                (f"SELECT {listed} {source}", False),
                (f"SELECT r::text {source}", False),
                (f"SELECT {listed} {source} ORDER BY {order}", True),
                (f"SELECT {listed} {source} ORDER BY {order} LIMIT {count} OFFSET {offset}", True),
                (f"SELECT {listed} {source} ORDER BY {order} LIMIT {count}", True),
                (f"SELECT * {source} ORDER BY {order} FETCH FIRST {count} ROWS WITH TIES", False),
                (f"SELECT count(*) FROM (SELECT {source} LIMIT {count}) s", True),
                (
                    f"SELECT {listed}, count(*) {source} GROUP BY {listed} ORDER BY {order} LIMIT {count}",
                    True,
                ),
                (f"SELECT count(*) FROM (SELECT {listed} {source}) s JOIN stored USING ({columns[0]})", True),
            ]
        )


def check_random_statements(db, rng, call, extra_values, statement_count):
    db.run_sql(f"DROP TABLE IF EXISTS stored; CREATE TABLE stored AS SELECT * FROM {call} AS result")
    generator = StatementGenerator(db, rng, extra_values)
    for _ in range(statement_count):
        statement, is_ordered = generator.generate_statement()
        db.apply_settings({"max_parallel_workers_per_gather": 0})
        expected = [repr(row) for row in db.fetch_rows(statement.replace("{rows}", "stored"))]
        db.apply_settings(
            {**FORCE_PARALLEL_SETTINGS, "max_parallel_workers_per_gather": generator.choose([0, 0, 0, 2])}
        )
        actual = [repr(row) for row in db.fetch_rows(statement.replace("{rows}", call))]
        assert actual == expected if is_ordered else sorted(actual) == sorted(expected), (call, statement)


@run_on_both_devices
@pytest.mark.parametrize("key_name", KEYS)
def test_graph_functions(db, key_name):
    rng = create_rng("pushdown", key_name)
    key, output_type = KEYS[key_name]
    create_edges(db, rng, key)
    keys = [quote_literal(text) for (text,) in db.fetch_rows("SELECT key::text FROM keys ORDER BY i")]
    type_name = db.fetch_value(f"SELECT '{output_type}'::regtype::text")
    absent_keys = {type_name: [f"{key}::{output_type}" for key in keys[300:]] * 2}
    for call in CALLS:
        check_random_statements(db, rng, call.format(type=output_type, start=keys[0]), absent_keys, 16)


@run_on_both_devices
@pytest.mark.parametrize("key_name", ["integer", "text", "numeric"])
def test_functions_with_irregular_columns(db, key_name):
    rng = create_rng("pushdown", "irregular", key_name)
    key, output_type = KEYS[key_name]
    create_edges(db, rng, key)
    db.run_sql("""CREATE TABLE events AS
        SELECT *, CASE WHEN i % 5 > 0 THEN i - 99 END AS id, 't' || i % 3 AS tenant
        FROM (SELECT *, row_number() OVER () AS i FROM edges) AS numbered""")
    start = quote_literal(db.fetch_value("SELECT key::text FROM keys WHERE i = 0"))
    for call in IRREGULAR_CALLS:
        check_random_statements(
            db,
            rng,
            call.format(type=output_type, start=start),
            {},
            8,
        )


@run_on_both_devices
def test_a_grouped_fit(db):
    db.run_sql("""CREATE TABLE observations AS
        SELECT i % 40 AS g, sin(i) AS y, cos(i) AS a, sin(2 * i) AS b FROM generate_series(1, 400) i""")
    call = "gpu_nnls('observations', group_by => 'g', intercept => true)"
    check_random_statements(db, create_rng("pushdown", "fit"), call, {}, 60)


def test_a_nondeterministic_collation_is_not_compared_by_bytes(db):
    if not db.fetch_value("SELECT count(*) FROM pg_collation WHERE collprovider = 'i'"):
        pytest.skip("the server has no ICU")
    db.run_sql("CREATE COLLATION no_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
    call = "gpu_wcc($$VALUES ('a', 'A'), ('b', 'c')$$, NULL::text)"
    assert db.fetch_value(f"SELECT count(*) FROM {call} WHERE node = 'a' COLLATE no_case") == 2


def test_a_generic_plan_pushes_its_parameters(db):
    db.run_sql("""SET plan_cache_mode = force_generic_plan;
        PREPARE first_nodes (bigint, int) AS SELECT node FROM gpu_wcc('SELECT i, i + 1 FROM generate_series(1, 99) i')
        WHERE node > $1 ORDER BY node LIMIT $2""")
    assert db.fetch_rows("EXECUTE first_nodes(5, 2)") == [(6,), (7,)]
    assert len(db.fetch_rows("EXECUTE first_nodes(20, 70)")) == 70
    assert "Pushed Filter: (node > $1)" in str(db.fetch_rows("EXPLAIN EXECUTE first_nodes(1, 1)"))


def test_explain_shows_what_was_pushed(db):
    query = "SELECT node FROM gpu_scc('VALUES (1, 2)') WHERE 1 < size AND node = component ORDER BY size DESC, node LIMIT 3"
    lines = [line.strip() for (line,) in db.fetch_rows(f"EXPLAIN (COSTS OFF) {query}")]
    assert lines[-3:] == [
        "Pushed Filter: ((size > 1) AND (node = component))",
        "Pushed Order: size DESC, node",
        "Pushed Limit: 3",
    ]
    assert not any("Sort" in line for line in lines)


def test_notices_do_not_depend_on_the_selected_rows(db):
    edges = "SELECT i::text, (i + 1)::text FROM generate_series(1, 99) i UNION ALL VALUES ('', '1')"
    assert db.fetch_rows(
        f"SELECT node FROM gpu_bfs($${edges}$$, ARRAY['1', 'x', 'y', 'z']) WHERE depth = 3"
    ) == [("4",)]
    assert "3 starts are not endpoints of any edge, such as 'x'" in str(db.get_messages("NOTICE"))
    assert "the empty string is a node" in str(db.get_messages("NOTICE"))
