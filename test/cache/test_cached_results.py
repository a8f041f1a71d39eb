"""A hit gives the rows, notices and errors of a call that reads its input."""

import random

import pytest

from support.cache_checks import (
    SEARCH_FUNCTIONS,
    WHOLE_GRAPH_FUNCTIONS,
    check_call,
    create_chain,
    is_cache_hit,
    vacuum_table,
    warm_cache,
)
from support.modes import run_in_all_modes, run_on_both_devices

KEY_EXPRESSIONS = {
    "bigint": "({})::bigint",
    "sparse": "({})::bigint * 1000000000007",
    "text": "repeat('k', ({0})::int % 11) || nullif(({0})::int, 0)::text",
    "uuid": "md5(({})::text)::uuid",
    "numeric": "({})::numeric",
}
VALUE_COLUMNS = {
    "none": "",
    "weight": ", (i % 5)::float8 AS weight",
    "cost": ", i % 4 AS cost",
    "two_way": ", i % 7 - 2 AS cost, i % 3 - 2 AS reverse_cost",
}


def create_random_graph(db, rng, key, value_columns):
    """Even nodes only, so that an odd start is in no edge. NULL endpoints give isolated nodes."""
    rows = ", ".join(
        f"({i}, {2 * rng.randrange(150)}, {2 * rng.randrange(150) if i % 20 else 'NULL'})" for i in range(220)
    )
    db.run_sql(
        f"CREATE TABLE e AS SELECT {key.format('a')} AS source, {key.format('b')} AS target{value_columns}"
        f" FROM (VALUES {rows}) v (i, a, b)"
    )
    vacuum_table(db)


def choose_call(rng, key, has_lengths):
    if rng.random() < 0.4:
        return rng.choice(WHOLE_GRAPH_FUNCTIONS), f", key_type => {key.format('NULL')}"
    function = rng.choice(SEARCH_FUNCTIONS) if has_lengths else "gpu_bfs"
    starts = [2 * rng.randrange(1, 150) + (rng.random() < 0.2) for _ in range(rng.choice([1, 1, 4]))]
    arguments = (
        f", ARRAY[{', '.join(map(key.format, starts))}], direction => '{rng.choice(['out', 'in', 'both'])}'"
    )
    if function == "gpu_bfs":
        arguments += f", max_depth => {rng.choice([0, 1, 2, 'NULL'])}"
    return function, arguments


@run_in_all_modes
@pytest.mark.parametrize(
    "key_name, values",
    [("bigint", "none"), ("sparse", "weight"), ("text", "cost"), ("uuid", "two_way"), ("numeric", "none")],
)
def test_any_function_uses_the_graph_of_any_other(db, mode, key_name, values):
    rng, key = random.Random(f"{mode} {key_name}"), KEY_EXPRESSIONS[key_name]
    create_random_graph(db, rng, key, VALUE_COLUMNS[values])
    hits = []
    for _ in range(40):
        function, arguments = choose_call(rng, key, values != "none")
        hits.append(check_call(db, function, arguments=arguments))
    assert hits == [False] * 2 + [True] * 38


@run_on_both_devices
def test_functions_that_read_different_edge_columns_share_a_graph(db):
    db.run_sql("""CREATE TABLE e AS
        SELECT nullif(i % 50, 7) - 9 AS id, i % 41 AS source, nullif(i * i % 47, 1) AS target, 1 + i % 3 AS weight,
               date '2020-01-01' + i % 11 AS sent, date '2020-01-01' + i % 5 AS received
        FROM generate_series(1, 90) i""")
    vacuum_table(db)
    calls = [
        ("gpu_route", ", ARRAY[2, 99], ARRAY[9, 30], 'both'"),
        ("gpu_distances", ", 3, max_distance => 5"),
        ("gpu_simple_cycles", ""),
        ("gpu_simple_cycles", ", order_by => 'sent', max_length => 9"),
        ("gpu_simple_cycles", ", order_by => 'received', max_length => 9"),
        ("gpu_bridges", ""),
        ("gpu_articulation_points", ""),
        ("gpu_spanning_forest", ", maximum => true"),
        ("gpu_reach_counts", ", direction => 'in'"),
    ]
    schedule = random.Random(0).sample(calls * 5, len(calls) * 5)
    hit_functions = {
        function for function, arguments in schedule if check_call(db, function, arguments=arguments)
    }
    assert hit_functions == {function for function, _ in calls}


@run_on_both_devices
def test_start_of_the_admitting_call_does_not_become_a_node(db):
    create_chain(db)
    assert [check_call(db, "gpu_bfs", arguments=", ARRAY[-5, 3]") for _ in range(2)] == [False, False]
    assert check_call(db, "gpu_wcc")
    assert check_call(db, "gpu_bfs", arguments=", -5")
    assert db.get_last_run()["nodes"] == 1002


@run_in_all_modes
def test_reordering_of_a_deep_graph_does_not_reach_the_cache(db):
    db.run_sql(
        "CREATE TABLE e AS SELECT i * 389 % 1009 AS source, (i + 1) * 389 % 1009 AS target"
        " FROM generate_series(0, 999) i"
    )
    warm_cache(db)
    for function in ("gpu_toposort", "gpu_scc", "gpu_cycles", "gpu_wcc"):
        assert check_call(db, "gpu_bfs", arguments=", 389, direction => 'both'")
        assert check_call(db, function)


def test_empty_string_notice_is_repeated_by_a_small_search(db):
    db.run_sql("CREATE TABLE e AS SELECT * FROM (VALUES ('', 'a'), ('b', 'c')) v (source, target)")
    assert [check_call(db, "gpu_bfs", arguments=", 'b'") for _ in range(3)] == [False, False, True]
    assert db.get_messages("NOTICE") == ["the empty string is a node"]


@pytest.mark.parametrize("weight", ["NULL", "-1", "'NaN'", "'Infinity'"])
def test_weight_errors_are_raised_after_an_unweighted_call(db, weight):
    db.run_sql(f"CREATE TABLE e AS SELECT 1 AS source, 2 AS target, {weight}::float8 AS weight")
    warm_cache(db)
    assert check_call(db, "gpu_shortest_paths", arguments=", 1") == (weight == "'Infinity'")
    assert not check_call(db, "gpu_pagerank")


def test_weights_apply_only_to_inputs_that_select_them(db):
    db.run_sql("CREATE TABLE e AS SELECT * FROM (VALUES (1, 2, 9), (1, 3, 1)) v (source, target, weight)")
    expected = db.call_function("gpu_pagerank('VALUES (1, 2), (1, 3)')")
    warm_cache(db, function="gpu_pagerank")
    assert db.call_function("gpu_pagerank('SELECT source, target FROM e')") == expected
    assert is_cache_hit(db)
    assert check_call(db, "gpu_pagerank")


@pytest.mark.parametrize("key", ["i / 2.0", "date '2020-01-01' + i"])
def test_keys_that_postgresql_ranks_are_not_cached(db, key):
    db.run_sql(f"CREATE TABLE e AS SELECT {key} AS source, {key} + 1 AS target FROM generate_series(1, 9) i")
    assert not any(check_call(db, "gpu_scc", arguments=", (SELECT source FROM e LIMIT 1)") for _ in range(4))


def test_fractional_start_on_whole_numerics(db):
    db.run_sql("CREATE TABLE e AS SELECT 1::numeric AS source, 2::numeric AS target")
    assert [check_call(db, "gpu_bfs", arguments=", 1::numeric") for _ in range(3)] == [False, False, True]
    assert not check_call(db, "gpu_bfs", arguments=", ARRAY[1.0, 1.5]")


def test_empty_table(db):
    db.run_sql("CREATE TABLE e (source int, target int, weight float8)")
    warm_cache(db)
    assert all(check_call(db, function, arguments=", 1") for function in SEARCH_FUNCTIONS)
    assert all(check_call(db, function) for function in WHOLE_GRAPH_FUNCTIONS)


def test_rows_read_counts_the_rows_that_are_compared(db):
    create_chain(db)
    db.run_sql("DELETE FROM e WHERE source = 1000")
    last_block_row_count = db.fetch_value("SELECT count(*) FROM e WHERE ctid >= '(4,0)'")
    warm_cache(db)
    assert db.get_last_run()["rows_read"] == last_block_row_count > 0
    vacuum_table(db)
    warm_cache(db)
    assert db.get_last_run()["rows_read"] == 0
