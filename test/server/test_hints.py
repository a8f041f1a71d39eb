"""A call that a hint suggests runs unchanged, and keeps the caller's other arguments."""

import re

import psycopg
import pytest

TABLES = """
    CREATE TABLE "Bob's Links" ("From", "To") AS VALUES ('a', 'b'), ('b', 'c');
    CREATE TABLE amounts (source, target) AS VALUES (1.5, 2.5);
    CREATE TABLE transfers (id, payer, payee) AS VALUES (7, 1, 2);
    CREATE TABLE roads (source, target, cost) AS VALUES (1, 2, 1), (3, 4, -1);
    CREATE TABLE weeks (id, sales, "TV spend", note, shop) AS VALUES (1, 6, 2, 'x', 'north'), (2, 4, 1, 'y', 'south')"""


def get_hint(db, call):
    with pytest.raises(psycopg.Error) as error_info:
        db.run_sql(f"SELECT * FROM {call}")
    return error_info.value.diag.message_hint


def extract_calls(hint):
    return re.findall(r"SELECT \* FROM (gpu_.*?\))$", hint, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "call, row_counts",
    [
        ("""gpu_scc('"Bob''s Links"')""", [3]),
        ("""gpu_bfs('"Bob''s Links"', 1)""", [1]),
        ("gpu_wcc('SELECT gen_random_uuid(), gen_random_uuid()')", [2]),
        ("gpu_pagerank('amounts', damping => 0.5)", [2]),
        ("gpu_cycles('amounts', NULL::bigint)", [0]),
        ("gpu_toposort('transfers')", [2]),
        ("gpu_bfs('SELECT * FROM transfers;', 2, direction => 'in')", [2]),
        ("gpu_wcc('TABLE transfers -- all of them')", [2]),
        ("gpu_shortest_paths('SELECT payer, payee FROM transfers', 1)", [2]),
        ("gpu_wcc('roads')", [2, 4]),
        ("gpu_nnls('weeks', y => 'sales', intercept => true, group_by => 'shop')", [4]),
        ("gpu_lasso('weeks', y => 'sales', l1 => 0.5, intercept => false)", [1]),
        ("gpu_lasso_sparse('VALUES (1, 1.5, 1)', 'VALUES (1, 1)', intercept => false)", [1]),
    ],
)
def test_the_hinted_calls_run(db, call, row_counts):
    db.run_sql(TABLES)
    assert [len(db.call_function(hinted)) for hinted in extract_calls(get_hint(db, call))] == row_counts


FORWARD, BACKWARD = [(1, 2, 1)], [(2, 1, 1)]
DISTANCES = [(1, 0, None), (2, 7, 1)]
WEIGHTED_RANKS = [(1, pytest.approx(0.5), True), (2, pytest.approx(0.5), True)]


@pytest.mark.parametrize(
    "columns, values, call, expected_results",
    [
        ("index, from_id, to_id", "0, 1, 2", "gpu_condense('t')", [FORWARD]),
        ("index, a, b", "0, 1, 2", "gpu_condense('t')", [FORWARD, BACKWARD]),
        ('"Unnamed: 0", "to", "from"', "0, 2, 1", "gpu_condense('t')", [FORWARD]),
        ("id, ToNodeId, FromNodeId", "0, 2, 1", "gpu_condense('t')", [FORWARD]),
        ("id, src_ip, dst_ip", "0, 'a', 'b'", "gpu_condense('t')", [[("a", "b", 1)]]),
        ("source, target", "1, 2", "gpu_condense('SELECT target, source FROM t')", [FORWARD, BACKWARD]),
        ("from_id, to_id, weight", "1, 2, 7", "gpu_shortest_paths('t', 1)", [DISTANCES]),
        ("from_id, to_id, km", "1, 2, 7", "gpu_shortest_paths('t', 1)", [DISTANCES]),
        ("id, source, target, km", "5, 1, 2, 7", "gpu_shortest_paths('t', 1)", [DISTANCES]),
        ("from_id, to_id, cost, reverse_cost", "2, 1, -1, 7", "gpu_shortest_paths('t', 1)", [DISTANCES]),
        ("from_id, to_id, weight", "1, 2, 0", "gpu_pagerank('t')", [WEIGHTED_RANKS]),
        ("from_id, to_id, edge_weight", "1, 2, 0", "gpu_pagerank('t')", [WEIGHTED_RANKS]),
        (
            "source, target, weight, reverse_cost",
            "2, 1, 3, 7",
            "gpu_shortest_paths('t', 1)",
            [DISTANCES, DISTANCES[:1]],
        ),
        (
            "user_id, product_code",
            "7, '7'",
            "gpu_wcc('t')",
            [[("source:7", "source:7", 2), ("target:7", "source:7", 2)], [("7", "7", 1)]],
        ),
        ("a, b", "1, 2", "gpu_shortest_paths('SELECT a + 0, b + 0 FROM t', 1)", [[(1, 0, None), (2, 1, 1)]]),
        ("id, src_id, dst_id", "0, 1.5, 2.5", "gpu_bfs('t', 1.5)", [[(1.5, 0, None), (2.5, 1, 1.5)]]),
        ("a, b", "'x y', 'z'", "gpu_bfs('t', '{x y}')", [[("x y", 0, None), ("z", 1, "x y")]]),
        ("a, b", "1, 2", "gpu_bfs('t', '{1,2}')", [[(1, 0, None), (2, 0, None)]]),
        ("a, b", "1.0, 2.5", "gpu_bfs('t', 1)", [[(1, 0, None), (2.5, 1, 1)]]),
        ("a, b", "1, 2", "gpu_distances('t', '{1}', '{2}', max_distance => 'infinity')", [[(1, 2, 1)]]),
        (
            'id, from_id, to_id, "Tenant Name"',
            "7, 'a', 'b', 'x'",
            "gpu_spanning_forest('t', group_by => 'Tenant Name', maximum => true)",
            [[("a", "b", 1, 7, "x")]],
        ),
        ("id, from_id, to_id, note", "7, 1, 2, 0", "gpu_bridges('t', group_by => 'id')", [[(1, 2, 7, "7")]]),
        (
            "index, a, b, g",
            "0, 1, 2, 9",
            "gpu_condense('t', group_by => 'g')",
            [[(1, 2, 1, "9")], [(2, 1, 1, "9")]],
        ),
        (
            "id, source, target, cost, g",
            "7, 1, 2, -3, 'x'",
            "gpu_spanning_forest('t', group_by => 'g')",
            [[], [(1, 2, -3, 7, "x")]],
        ),
        (
            "id, source, target, cost, day",
            "7, 1, 1, -3, current_date",
            "gpu_simple_cycles('t', min_length => 1, order_by => 'day')",
            [[], [(1, 0, 1, 1, 7)]],
        ),
    ],
)
def test_the_hinted_calls_return_the_intended_rows(db, columns, values, call, expected_results):
    db.run_sql(f"CREATE TABLE t ({columns}) AS VALUES ({values})")
    assert [db.call_function(hinted) for hinted in extract_calls(get_hint(db, call))] == expected_results


@pytest.mark.parametrize(
    "columns",
    [
        "id, parent_id, org_id",
        "id, user_id, amount",
        "a, b, valid_from, valid_to",
        "a, b, from_year, to_year",
        "src_ip, dst_ip, src_port, dst_port",
    ],
)
def test_a_hint_lists_the_columns_where_names_do_not_identify_the_endpoints(db, columns):
    db.run_sql(f"CREATE TABLE t ({columns.replace(',', ' int,')} int, weight real)")
    hint = get_hint(db, "gpu_pagerank('t')")
    assert extract_calls(hint) == []
    assert columns in hint and "AS target, weight FROM" in hint


def test_a_hint_does_not_convert_a_start_that_is_no_key(db):
    hint = get_hint(db, "gpu_bfs('SELECT gen_random_uuid(), gen_random_uuid()', 1)")
    assert extract_calls(hint) == [] and "uuid" in hint


def test_a_hint_has_the_values_of_computed_arguments(db):
    db.run_sql(TABLES)
    (hinted,) = extract_calls(get_hint(db, "generate_series(1, 1) i, gpu_bfs('transfers', i)"))
    assert db.call_function(hinted) == [(1, 0, None), (2, 1, 1)]
