"""Starts and targets as literals and as driver parameters, and the notices about keys."""

from datetime import date
from decimal import Decimal
from uuid import UUID

import pytest

from support.graph_checks import DIRECTIONS
from support.modes import run_with_both_algorithms
from support.seeds import create_rng
from support.session import format_sql_value, quote_literal
from support.shapes import generate_graph

parametrize_search_functions = pytest.mark.parametrize("function", ["gpu_bfs", "gpu_shortest_paths"])
KEYS = {
    "smallint": (1, 2),
    "integer": (100_000, 2),
    "bigint": (2**40, 2),
    "text": ("libc6", "a, b"),
    "varchar(9)": ("libc6", "{x}"),
    "char(5)": ("libc6", "bash5"),
    "uuid": (UUID(int=1), UUID(int=2)),
    "numeric": (Decimal("1.5"), Decimal(2)),
    "float8": (0.1, 2.5),
    "date": (date(2020, 1, 1), date(2020, 1, 2)),
}


def create_edge(db, key_type):
    db.load_table("edges", f"source {key_type}, target {key_type}, weight int", [(*KEYS[key_type], 1)])
    return KEYS[key_type]


@parametrize_search_functions
@pytest.mark.parametrize("key_type", KEYS)
def test_literal_and_bound_starts(db, connect, function, key_type):
    source, target = create_edge(db, key_type)
    as_keys = [(source, 0, None), (target, 1, source)]
    as_text = [(str(source), 0, None), (str(target), 1, str(source))]
    query = f"SELECT * FROM {function}({{}}, {{}}) ORDER BY 2"
    assert db.fetch_rows(query.format("'edges'", quote_literal(str(source)))) == as_text
    assert (
        db.fetch_rows(query.format("'edges'::regclass", f"{quote_literal(str(source))}::{key_type}"))
        == as_keys
    )
    assert db.get_messages("NOTICE") in ([], ['table "edges" does not exist, skipping'])

    cases = [("%s", source, as_keys), ("%s", str(source), as_text), ("%s::text[]", [str(source)], as_text)]
    if not isinstance(source, str):
        cases += [("%s", [source], as_keys), ("%b", source, as_keys)]
    connection = connect().connection
    connection.prepare_threshold = 5
    connection.execute("SET plan_cache_mode = force_generic_plan")
    for placeholder, start, expected in cases:
        for prepare in (False, True):
            cursor = connection.execute(query.format("%s", placeholder), ["edges", start], prepare=prepare)
            assert cursor.fetchall() == expected, (placeholder, start, prepare)


@pytest.mark.parametrize("function", ["gpu_route", "gpu_distances"])
@pytest.mark.parametrize("key_type", KEYS)
def test_literal_and_bound_targets(db, function, key_type):
    source, target = create_edge(db, key_type)
    query = f"SELECT node::text FROM {function}('edges', {{}}, {{}}) WHERE distance = 1"
    expected = [(str(target),)]
    for cast in ["", "::text", f"::{key_type}"]:
        start, literal = (quote_literal(str(key)) + cast for key in (source, target))
        for argument in [literal, f"ARRAY[{literal}]", f"target => {literal}, direction => 'both'"]:
            assert db.fetch_rows(query.format(start, argument)) == expected
    for start in (source, str(source)):
        for placeholder, value in [("%s", target), ("%s", str(target)), ("%s::text[]", [str(target)])]:
            rows = db.connection.execute(query.format("%s", placeholder), [start, value]).fetchall()
            assert rows == expected, (start, placeholder, value)


def test_absent_null_and_domain_targets(db):
    create_edge(db, "smallint")
    db.run_sql("CREATE DOMAIN node_list AS int[]")
    assert db.call_function("gpu_distances('edges', 1, '{2}'::node_list)") == [(1, 2, 1)]
    for target in ["", ", NULL", ", NULL::int[]", ", direction => 'out'"]:
        assert db.call_function(f"gpu_distances('edges', 1{target})") == [(1, 1, 0), (1, 2, 1)]
    assert db.connection.execute("SELECT count(*) FROM gpu_distances('edges', 1, %s)", [None]).fetchone() == (
        2,
    )


@run_with_both_algorithms
def test_an_unknown_target_raises_a_notice(db):
    db.load_table("edges", "source int, target int", [(i, i + 1) for i in range(200)])
    db.notices.clear()
    assert db.call_function("gpu_distances('edges', ARRAY[0, 300], ARRAY[402, 200, 401])") == [(0, 200, 200)]
    assert db.get_messages("NOTICE") == [
        "start '300' is not an endpoint of any edge",
        "2 targets are not endpoints of any edge, such as '401'",
    ]


@pytest.mark.parametrize("key_type", ["bigint", "text", "uuid"])
def test_an_untyped_list_of_targets_is_an_error_with_the_cast(db, key_type):
    keys = [str(key) for key in create_edge(db, key_type)]
    with db.expect_sqlstate("22023") as error_info:
        db.connection.execute("SELECT * FROM gpu_distances('edges', %s, %s)", [keys[0], keys])
    hinted_call = error_info.value.diag.message_hint.split(f"to {key_type}[]: ")[1]
    assert {row[1] for row in db.fetch_rows(hinted_call)} == set(keys)


@pytest.mark.parametrize("key_type", ["bigint", "text", "uuid", "numeric", "date"])
def test_an_untyped_list_of_strings_is_an_error_with_the_cast(db, key_type):
    starts = [str(key) for key in create_edge(db, key_type)]
    with db.expect_sqlstate("22023") as error_info:
        db.connection.execute("SELECT * FROM gpu_bfs('edges', %s)", [starts])
    hinted_call = error_info.value.diag.message_hint.split(f"to {key_type}[]: ")[1]
    assert {row[0] for row in db.fetch_rows(hinted_call)} == set(KEYS[key_type])


def test_a_key_that_is_written_like_an_array_is_a_valid_start(db):
    create_edge(db, "varchar(9)")
    assert db.call_function("gpu_bfs('edges', '{x}')") == [("{x}", 0, None)]


@run_with_both_algorithms
@parametrize_search_functions
def test_the_notice_counts_distinct_starts_that_are_in_no_row(db, function):
    rng = create_rng("isolated starts")
    rows = [(2 * a, 2 * b, 1) for a, b in generate_graph(rng, "citations", 100, "shuffled").tolist()]
    rows += [(301, None, 1), (None, 303, 1)]
    db.load_table("edges", "source int, target int, weight int", rows)
    nodes = {node for row in rows for node in row[:2]} - {None}
    for direction in DIRECTIONS:
        absent = rng.choice(sorted(set(range(300)) - nodes), size=40).tolist()
        for starts, expected in [
            ([], []),
            (absent[:1] * 2, [f"start '{absent[0]}' is not an endpoint of any edge"]),
            (absent, [f"{len(set(absent))} starts are not endpoints of any edge, such as '{min(absent)}'"]),
        ]:
            db.notices.clear()
            db.call_function(
                f"{function}('edges', {format_sql_value([*nodes, *starts])}::int[], direction => '{direction}')"
            )
            assert db.get_messages("NOTICE") == expected


@pytest.mark.parametrize("key_type", ["text", "varchar", "char(3)", "name"])
def test_the_empty_string_as_a_node_raises_a_notice(db, key_type):
    for key, expected in [("''", ["the empty string is a node"]), ("NULL", [])]:
        db.notices.clear()
        db.run_sql(f"SELECT * FROM gpu_wcc($$SELECT 'a'::{key_type}, {key}::{key_type}$$, NULL::text)")
        assert db.get_messages("NOTICE") == expected
