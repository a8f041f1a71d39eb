"""Which columns are read as the endpoints, and in which direction."""

import pytest

from support.session import quote_literal

FORWARD = [(1, 2, 1)]


@pytest.mark.parametrize(
    "source, target",
    [
        ("source", "target"),
        ("source_id", "target_id"),
        ('"from"', '"to"'),
        ("from_node", "to_node"),
        ('"sourceId"', '"targetId"'),
        ("FromNodeId", "ToNodeId"),
        ("srcip", "dstip"),
        ("node_from", "node_to"),
        ('"From Account"', '"To Account"'),
        ("from_user", "to_group"),
        ("origin", "destination"),
        ("start_station_id", "end_station_id"),
        ("sender", "recipient"),
    ],
)
def test_names_decide_the_direction_of_a_table(db, source, target):
    db.run_sql(f"CREATE TABLE ordered ({source}, {target}) AS VALUES (1, 2)")
    db.run_sql(f"CREATE TABLE swapped ({target}, {source}) AS VALUES (2, 1)")
    for edges in [
        "ordered",
        "swapped",
        "TABLE swapped",
        "SELECT * FROM swapped",
        "SELECT s.* FROM swapped s WHERE (2, 1) IN (SELECT * FROM swapped)",
        f"SELECT {source}, {target} FROM swapped",
        f"SELECT 2 AS {target}, 1 AS {source}",
    ]:
        assert db.call_function(f"gpu_condense({quote_literal(edges)})") == FORWARD, edges
    db.assert_sqlstate(
        f"SELECT * FROM gpu_condense({quote_literal(f'SELECT {target}, {source} FROM ordered')})", "42702"
    )


@pytest.mark.parametrize(
    "columns",
    [
        "id, parent_id",
        "parent, child",
        "b, a",
        "token, fromage",
        "total, store",
        "id, reply_to",
        "src_id, other",
    ],
)
def test_other_names_are_read_by_position(db, columns):
    db.run_sql(f"CREATE TABLE edges ({columns}) AS VALUES (1, 2)")
    assert (
        db.call_function("gpu_condense('edges')")
        == db.call_function(f"gpu_condense('SELECT {columns} FROM edges')")
        == FORWARD
    )


@pytest.mark.parametrize("columns", ["id, source_id", "to_id, other", "from_id, from_group"])
def test_a_name_that_contradicts_its_position_is_ambiguous(db, columns):
    db.run_sql(f"CREATE TABLE edges ({columns}) AS VALUES (1, 2)")
    assert (
        "its name suggests"
        in db.assert_sqlstate("SELECT * FROM gpu_condense('edges')", "42702").diag.message_detail
    )
    assert db.call_function("gpu_wcc('edges')") == [(1, 1, 2), (2, 1, 2)]


@pytest.mark.parametrize(
    "columns", ["source, weight", "cost, target", 'node, "EdgeWeight"', "src, reverse_cost"]
)
def test_a_weight_is_not_an_endpoint(db, columns):
    db.run_sql(f"CREATE TABLE edges ({columns}) AS VALUES (1, 5)")
    assert "named as an edge weight" in str(db.assert_sqlstate("SELECT * FROM gpu_wcc('edges')", "42703"))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT target, source, weight FROM edges",
        "SELECT weight, e.target::bigint, e.source FROM edges e",
        "SELECT * FROM (SELECT target, source, weight FROM edges) reversed",
        "WITH edges AS (SELECT target, source, weight FROM edges) TABLE edges",
        "SELECT target, source, weight FROM edges UNION SELECT 2, 1, 1",
    ],
)
def test_a_reversed_select_list_is_an_error_only_where_direction_matters(db, query):
    db.run_sql("CREATE TABLE edges (source, target, weight) AS VALUES (1, 2, 1)")
    for function in ("gpu_condense", "gpu_toposort", "gpu_cycles", "gpu_pagerank"):
        db.assert_sqlstate(f"SELECT * FROM {function}('{query}')", "42702")
    for function in ("gpu_bfs", "gpu_shortest_paths"):
        db.assert_sqlstate(f"SELECT * FROM {function}('{query}', 1)", "42702")
        assert db.call_function(f"{function}('{query}', 1, direction => 'both')") == [(1, 0, None), (2, 1, 1)]
    for function in ("gpu_scc", "gpu_wcc"):
        assert db.call_function(f"{function}('{query}')") == db.call_function(f"{function}('edges')")


def test_aliases_reverse_the_edges(db):
    db.run_sql("CREATE TABLE edges (source, target) AS VALUES (2, 1)")
    for query in (
        "SELECT source AS target, target AS source FROM edges",
        "SELECT * FROM edges e (target, source)",
    ):
        assert db.call_function(f"gpu_condense('{query}')") == FORWARD
