"""gpu_link_records against SciPy's components of the pairs that PostgreSQL's own equality finds."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from support.keys import KEY_TYPES
from support.modes import run_in_all_modes, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.session import (
    FORCE_PARALLEL_SETTINGS,
    format_named_arguments,
    make_filtered_query,
    quote_literal,
)

# Each type: an expression of the integers n, which selects a value, and k, which selects a representation.
VALUE_TYPES = {
    "smallint": "n - 20",
    "bigint": "n * 2 ^ 40 - 1",
    "oid": "4294967295 - n",
    "uuid": "md5(n::text)",
    "date": "date '1999-12-20' + n",
    "boolean": "CASE WHEN n < 2 THEN n = 0 END",
    "mood": "CASE WHEN n < 3 THEN (enum_range(NULL::mood))[n + 1] END",
    "text": "repeat('a', n % 20) || repeat(' ', n / 20)",
    "name": "repeat('a', n)",
    "bytea": "decode(repeat('00', n), 'hex')",
    "bpchar": "repeat('x', n) || repeat(' ', k)",
    "numeric": "CASE n WHEN 0 THEN 'NaN' WHEN 1 THEN 'Infinity' ELSE round((n - 9) * 2500.5, 1 + 40 * k) END",
    "float4": "CASE n WHEN 0 THEN (ARRAY['0', '-0', '0'])[k + 1]::float4 ELSE n / 3.0 END",
    "float8": "CASE n WHEN 0 THEN (ARRAY['NaN', 'Infinity'::float8 * 0, -'NaN'::float8])[k + 1] ELSE n END",
    "interval": "make_interval(days => k, hours => n - 24 * k)",
    "jsonb": "jsonb_build_object('n', round(n, k))",
    "tsvector": "CASE WHEN n > 0 THEN 'w' || n END",  # no hash function
    "pair": "ROW(n / 4, round(n % 4, k))",
    "citext": "repeat((ARRAY['a', 'A', 'a'])[k + 1], n)",
    "email": "repeat((ARRAY['é', 'É', 'é'])[k + 1], n)",
    "text COLLATE ignore_punctuation": "repeat('-', k) || repeat((ARRAY['a', 'A', 'á'])[k + 1], n)",
    "bpchar COLLATE ignore_punctuation": "repeat((ARRAY['a', 'A', 'á'])[k + 1], n) || repeat(' ', k)",
}
STRING_TYPES = ("text", "name", "bytea", "bpchar", "citext", "email")


def link_records(db, records, match_on, **options):
    return db.call_function(
        f"gpu_link_records({quote_literal(records)}{format_named_arguments({'match_on': match_on} | options)})"
    )


def compute_clusters(ids, groups, max_shared=None):
    """The expected rows, where each of `groups` lists the ids that share a value. `ids` is sorted."""
    indexes = {key: index for index, key in enumerate(ids)}
    groups = [members for members in map(set, groups) if max_shared is None or len(members) <= max_shared]
    pairs = np.array([(indexes[min(group)], indexes[key]) for group in groups for key in group] + [(0, 0)])
    _, labels = connected_components(sparse.coo_matrix((np.ones(len(pairs)), pairs.T), (len(ids),) * 2))
    _, first_indexes, sizes = np.unique(labels, return_index=True, return_counts=True)
    return [(key, ids[first_indexes[label]], sizes[label]) for key, label in zip(ids, labels)]


def list_groups(db, expression, is_string=True):
    condition = "value <> ''" if is_string else "value IS NOT NULL"
    values = f"SELECT id, {expression} AS value FROM records"
    query = f"SELECT json_agg(id) FROM ({values}) v WHERE {condition} GROUP BY value"
    return [group for (group,) in db.fetch_rows(query)]


def load_customers(db, rng, key_type, record_count):
    """Ids repeat, values are skewed and occur in all three columns, and arrays repeat their elements."""
    ids = KEY_TYPES[key_type].generate_keys(rng, record_count)

    def draw_value():
        value = int(8 * record_count * rng.random() ** 3)
        return [None, "", f"v{value}", f"v{value}"][rng.integers(4)]

    def draw_array():
        return [draw_value() or "" for _ in range(rng.integers(3))] * int(rng.integers(1, 3))

    repeated_ids = [ids[index] for index in rng.integers(record_count, size=record_count // 5)]
    rows = [(draw_value(), key, draw_value(), draw_array()) for key in ids + repeated_ids]
    rows += rows[::10]
    columns = f"email text, id {KEY_TYPES[key_type].column_type}, phone varchar, devices text[]"
    db.load_table("records", columns, [rows[index] for index in rng.permutation(len(rows))])
    return ids, [group for name in ("email", "phone", "unnest(devices)") for group in list_groups(db, name)]


@run_in_all_modes
def test_random_records(db):
    ids, groups = load_customers(db, create_rng("link_records"), "offset", 3000)
    for max_shared in (None, 1, 2, 5):
        expected = compute_clusters(ids, groups, max_shared)
        for records in ("records", make_filtered_query("records")):
            assert link_records(db, records, ["email", "phone", "devices"], max_shared=max_shared) == expected

    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    assert link_records(db, "records", ["devices", "Phone", "email", "phone"], max_shared=5) == expected
    assert db.get_last_run()["rows_read"] == db.fetch_value("SELECT count(*) FROM records")
    assert db.get_last_run()["workers"] > 0


@run_on_both_devices
def test_id_types(db):
    for key_type, (_, _, output_type) in KEY_TYPES.items():
        ids, groups = load_customers(db, create_rng("link_records", key_type), key_type, 60)
        key_argument = f", NULL::{output_type}" if output_type else ""
        call = f"gpu_link_records('records'{key_argument}, '{{email,phone,devices}}', max_shared => 3)"
        assert db.call_function(call) == compute_clusters(ids, groups, 3), key_type


@run_with_both_algorithms
def test_values_are_equal_exactly_when_their_type_says_so(db):
    db.run_sql("""
        CREATE EXTENSION citext;
        CREATE DOMAIN email AS citext;
        CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
        CREATE TYPE pair AS (a int, b numeric);
        CREATE COLLATION ignore_punctuation
            (provider = icu, locale = 'und-u-ka-shifted-ks-level1', deterministic = false)""")
    columns = {f"c{index}": name for index, name in enumerate(VALUE_TYPES)}
    values = ", ".join(
        f"(SELECT CASE WHEN n < 40 THEN ({VALUE_TYPES[name]})::{name} END FROM (VALUES"
        f" (abs(hashtext(id || '{column}')) % 200, id % 3)) v (n, k)) AS {column}"
        for column, name in columns.items()
    )
    arrays = ", ".join(f"ARRAY[[{c}, NULL], [{c}, lag({c}) OVER ()]] AS {c}s" for c in columns)
    db.run_sql(f"""CREATE TABLE records AS
                   SELECT *, {arrays} FROM (SELECT id, {values} FROM generate_series(1, 600) id) scalars""")
    ids, all_groups = list(range(1, 601)), []
    for column, name in columns.items():
        is_string = name.split()[0] in STRING_TYPES
        groups = list_groups(db, column, is_string)
        all_groups += groups
        assert max(map(len, groups)) > 1
        assert link_records(db, "records", [column]) == compute_clusters(ids, groups), name
        expected = compute_clusters(ids, list_groups(db, f"unnest({column}s)", is_string), 6)
        assert link_records(db, "records", [f"{column}s"], max_shared=6) == expected, name

    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    for records in ("records", make_filtered_query("records")):
        assert link_records(db, records, list(columns), max_shared=2) == compute_clusters(ids, all_groups, 2)


@run_with_both_algorithms
def test_one_value_in_10000_records(db):
    records = "'SELECT i AS id, ''none@example.com'' AS email FROM generate_series(1, 10000) i'"
    summary = "SELECT count(*), count(DISTINCT component), max(size) FROM gpu_link_records"
    for max_shared, expected in [("NULL", 1), (10000, 1), (9999, 10000), (20, 10000)]:
        actual = db.fetch_row(f"{summary}({records}, '{{email}}', max_shared => {max_shared})")
        assert actual == (10000, expected, 10000 // expected)


@run_on_both_devices
def test_long_values_and_many_columns(db):
    """The values differ in their last byte, and are compressed or toasted. Each column links two records."""
    db.run_sql("CREATE EXTENSION citext")
    columns = ", ".join(f"CASE WHEN id - {c} IN (0, 1) THEN 7 END AS c{c}" for c in range(300))
    db.run_sql(f"""CREATE TABLE records AS
        SELECT id, repeat('x', 8191) || id % 4 AS body, (repeat('y', 8191) || id % 5)::citext AS title, {columns}
        FROM generate_series(0, 399) id""")
    for column, modulus in [("body", 4), ("title", 5)]:
        assert link_records(db, "records", [column]) == [(i, i % modulus, 400 // modulus) for i in range(400)]
    expected = [(i, 0, 301) if i <= 300 else (i, i, 1) for i in range(400)]
    assert link_records(db, "records", [f"c{c}" for c in range(300)]) == expected
    call = "gpu_link_records('SELECT id, body || ''!'' AS body FROM records', '{body}')"
    assert '"body" has 8193 bytes' in str(db.assert_sqlstate(f"SELECT * FROM {call}", "54000"))


def test_null_ids_empty_inputs_and_selections(db):
    rows = [(None, "a"), (1, "a"), (None, "b"), (2, "b"), (3, "a")] + [(i, None) for i in range(4, 99)]
    db.load_table("records", '"Customer No" int, email text', rows)
    call = "gpu_link_records('records', '{email}', id => 'customer no')"
    assert db.fetch_rows(f"SELECT * FROM {call} WHERE id < 4 ORDER BY id") == [
        (1, 1, 2),
        (2, 2, 1),
        (3, 1, 2),
    ]
    assert db.get_messages("NOTICE")[-1] == 'skipped 2 rows in which column "Customer No" is NULL'
    assert link_records(db, "SELECT 1 AS id, 'a' AS email WHERE false", ["email"]) == []
    assert link_records(db, "SELECT 1 AS id, NULL AS email", ["email", "id"]) == [(1, 1, 1)]


@pytest.mark.parametrize(
    "arguments, sqlstate, message",
    [
        ("'{}'", "22023", "match_on is empty"),
        ("NULL::text[]", "22004", "match_on must not be NULL"),
        ("'{email,NULL}'", "22004", "match_on must not contain NULL"),
        ("'{mail}'", "42703", 'no column "mail" for match_on'),
        ("'{email}', id => 'key'", "42703", 'no column "key" for id'),
        ("'{email}', id => NULL", "22004", "id must not be NULL"),
        ("'{email}', max_shared => 0", "22023", "max_shared must be at least 1, not 0"),
        ("'{notes}'", "42883", "type json has no ordering"),
    ],
)
def test_invalid_arguments(db, arguments, sqlstate, message):
    db.run_sql("CREATE TABLE records (id int, email text, notes json[])")
    assert message in str(
        db.assert_sqlstate(f"SELECT * FROM gpu_link_records('records', {arguments})", sqlstate)
    )


def test_the_hint_for_text_ids_is_a_valid_call(db):
    db.load_table("records", "code text, email text", [("b", "x"), ("a", "x")])
    error = db.assert_sqlstate("SELECT * FROM gpu_link_records('records', '{email}', id => 'code')", "42804")
    assert sorted(db.fetch_rows(error.diag.message_hint)) == [("a", "a", 2), ("b", "a", 2)]


def test_the_memory_limit(db):
    db.apply_settings({"gpugraph.memory_limit": "32MB"})
    records = "SELECT i AS id, repeat(i::text, 200) AS email FROM generate_series(1, 100000) i"
    error = db.assert_sqlstate(f"SELECT count(*) FROM gpu_link_records('{records}', '{{email}}')", "53200")
    assert "gpugraph.memory_limit" in str(error)
