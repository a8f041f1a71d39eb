"""An argument that resolves to an unintended parameter, or does not suit the data, is an error that names it."""

import pytest

TABLES = """
    CREATE TABLE edges (source, target) AS VALUES (1, 2), (2, 3);
    CREATE TABLE sales (id, y, v, state) AS VALUES (1, 2, '{{1}, {2}}'::int[], 'NY'::char(2));
    CREATE TABLE model (term, coefficient) AS VALUES ('y', 1)"""


@pytest.mark.parametrize(
    "call, sqlstate, message",
    [
        ("gpu_reach_counts('edges', 'in'::text)", "22023", "key_type must be a typed NULL, not 'in'"),
        ("gpu_simple_cycles('edges', 3::bigint, 4)", "22023", "key_type must be a typed NULL, not '3'"),
        ("gpu_simple_cycles('edges', NULL::integer)", "22004", "key_type => NULL::integer"),
        ("gpu_predict('sales', 'model', 'y'::varchar)", "22023", "key_type must be a typed NULL, not 'y'"),
        ("gpu_distances('edges', 1, 'both')", "22P02", "converting argument target"),
        ("gpu_route('edges', 1, 2.5)", "22P02", "converting argument target"),
        ("gpu_route('SELECT *, 1e18::float8 AS id FROM edges', 1, 2)", "22023", "below 2^53"),
        ("gpu_fit_statistics('sales', 'model')", "42701", 'column "y" is both y and a term'),
        ("gpu_predict('sales', $$SELECT 'v[1]' AS term, 1 AS coefficient$$)", "2202E", "multidimensional"),
        ("gpu_lasso('sales', x => '{state}')", "42804", "casts it: state::text"),
    ],
)
def test_the_error_names_the_cause(db, call, sqlstate, message):
    db.run_sql(TABLES)
    assert message in str(db.assert_sqlstate(f"SELECT * FROM {call}", sqlstate))


def test_a_whole_numeric_target_is_an_integer_key(db):
    db.run_sql(TABLES)
    assert db.call_function("gpu_distances('edges', 1, ARRAY[2.0, 3.00])") == [(1, 2, 1), (1, 3, 2)]


@pytest.mark.parametrize("element_type", ["numeric", "smallint"])
def test_a_prediction_finds_array_elements_by_subscript(db, element_type):
    arrays = ["{1,2,3}", "{1,NULL,3,NULL}", "[0:3]={9,2,9,4}", "{1,2,NULL}", "[2:3]={2,3}", "{1,2}", "{}"]
    db.load_table("vectors", f"id int, v {element_type}[]", enumerate(arrays))
    db.load_table("model", "term text, coefficient int", [("v[3]", 10), ("v[1]", 1)])
    predictions = [prediction for _, prediction in db.call_function("gpu_predict('vectors', 'model')")]
    assert predictions == [31, 31, 42, None, None, None, None]
