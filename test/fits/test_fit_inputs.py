"""Tables that a fit could misread: each gives the intended result, a notice, or an error whose hint runs."""

import re

import pytest

from support.modes import run_with_both_algorithms
from support.session import make_filtered_query, quote_identifier, quote_literal


def get_coefficients(db, call):
    return {row[0]: row[1] for row in db.call_function(call)}


def get_hint(db, call, sqlstate):
    return db.assert_sqlstate(f"SELECT * FROM {call}", sqlstate).diag.message_hint


def get_hinted_call(db, call, sqlstate):
    return get_hint(db, call, sqlstate).split("SELECT * FROM ", 1)[1]


def collect_details(db):
    details = []
    db.connection.add_notice_handler(lambda notice: details.append(notice.message_detail))
    return details


@run_with_both_algorithms
@pytest.mark.parametrize("source", ["response", make_filtered_query("response")], ids=["direct", "executor"])
@pytest.mark.parametrize("columns", ["row_id, value, weight", 'r, v, "Weight"'])
def test_sparse_rows_are_weighted(db, columns, source):
    db.run_sql(f"CREATE TABLE response ({columns}) AS VALUES (1, 0, 1), (2, 10, 99)")
    inputs = f"'VALUES (1, 1, 1), (2, 1, 1)', {quote_literal(source)}"
    assert get_coefficients(db, f"gpu_nnls_sparse({inputs})") == {1: pytest.approx(9.9)}
    assert get_coefficients(db, f"gpu_lasso_sparse({inputs}, intercept => false)") == {1: pytest.approx(8.9)}


@pytest.mark.parametrize(
    "matrix, y, sqlstate, message",
    [
        ("SELECT 1 row_id, 1 col_id, 1 AS value, 2 weight", "VALUES (1, 1)", "42702", "read from y"),
        ("VALUES (1, 1, 1)", "SELECT 1 row_id, 1 AS value, -1 weight", "22023", "negative weight"),
        ("VALUES (1, 1, 1)", "SELECT 1 row_id, 1 AS value, 0 weight", "22023", "no usable row"),
        ("VALUES (1, 1, NULL::int)", "VALUES (1, 1)", "22023", "no usable row"),
        ("VALUES (1, 1, 1)", "SELECT 1 row_id, 1 weight", "42703", "needs the columns"),
        ("VALUES (1, 1, 1e300)", "SELECT 1 row_id, 1 AS value, 1e300 weight", "22003", "overflows"),
    ],
)
def test_unusable_sparse_inputs(db, matrix, y, sqlstate, message):
    assert message in str(db.assert_sqlstate(f"SELECT * FROM gpu_nnls_sparse('{matrix}', '{y}')", sqlstate))


@run_with_both_algorithms
@pytest.mark.parametrize(
    "entries, response",
    [
        ("(2, 1, NULL)", ", (2, 200, 1)"),
        ("(2, 1, NULL), (2, 1, NULL), (2, 1, 5)", ", (2, 200, 1)"),
        ("(2, NULL, 1)", ", (2, 200, 1)"),
        ("(2, 1, NULL)", ""),
        ("(2, 1, 2)", ", (2, NULL, 1)"),
        ("(2, 1, 2)", ", (2, 200, NULL)"),
        ("(NULL, 1, 2)", ""),
    ],
)
def test_a_null_skips_the_whole_sparse_row(db, entries, response):
    y = f"SELECT * FROM (VALUES (1, 1, 1), (3, 3, 1){response}) AS y (row_id, value, weight)"
    call = f"gpu_nnls_sparse('VALUES (1, 1, 1), (3, 1, 3), {entries}', '{y}', intercept => true)"
    assert get_coefficients(db, call) == pytest.approx({1: 1, None: 0}, abs=1e-12)
    assert db.get_messages("NOTICE") == ["1 row with a NULL was skipped"]


@pytest.mark.parametrize(
    "name",
    [
        "customer_id",
        "customerId",
        "CustomerID",
        "customerid",
        "id_client",
        "index",
        "Unnamed: 0",
        "row.names",
    ],
)
def test_an_identifier_is_a_term_only_by_name(db, name):
    db.run_sql(f"CREATE TABLE data ({quote_identifier(name)}, a, y) AS VALUES (1, 1, 2), (2, 5, 10)")
    assert get_coefficients(db, get_hinted_call(db, "gpu_nnls('data')", "42702")) == {"a": pytest.approx(2)}
    assert set(get_coefficients(db, f"gpu_nnls('data', x => ARRAY[{quote_literal(name)}])")) == {name}


@pytest.mark.parametrize("name", ["amount_paid", "citric acid", "is_valid", "price_index", "width", "bid"])
def test_similar_names_are_terms(db, name):
    assert get_coefficients(db, f"gpu_nnls('SELECT 2 AS {quote_identifier(name)}, 6 AS y')") == {
        name: pytest.approx(3)
    }


@pytest.mark.parametrize("options", ["x => '{a,y}'", "x => '{g,a}', group_by => 'g'"])
@pytest.mark.parametrize("function", ["gpu_nnls('data', ", "gpu_lasso('data', l1 => 0, "])
def test_the_response_or_group_in_x(db, function, options):
    db.run_sql("CREATE TABLE data (g, a, y) AS VALUES (1, 1, 2), (1, 5, 10)")
    assert get_coefficients(db, get_hinted_call(db, f"{function}{options})", "42701"))["a"] == pytest.approx(
        2
    )


@pytest.mark.parametrize(
    "matrix, y",
    [
        ('7 AS col, 1 AS "row", 2 AS val', "1, 6"),
        ("2 AS value, 1 AS i, 7 AS j, 0 AS extra", "1, 6"),
        ("1, 7, 2", "6 AS y, 1 AS sample"),
        ("1, 7, 2", "3 AS weight, 6 AS value, 1 AS sample"),
    ],
)
def test_names_out_of_position_give_a_correct_hint(db, matrix, y):
    call = f"gpu_nnls_sparse('SELECT {matrix}', 'SELECT {y}')"
    assert get_coefficients(db, get_hinted_call(db, call, "42703")) == {7: pytest.approx(3)}


@pytest.mark.parametrize(
    "matrix",
    [
        "0 AS index, 1 AS a, 7 AS b, 2 AS c",
        "2 AS n, 1 AS doc_id, 7 AS word_id",
        "7 AS feature, 1 AS doc, 2 AS n",
        "1, 1",
    ],
)
def test_the_hint_does_not_guess_sparse_columns(db, matrix):
    error = db.assert_sqlstate(f"SELECT * FROM gpu_nnls_sparse('SELECT {matrix}', 'VALUES (1, 6)')", "42703")
    assert "gpu_" not in error.diag.message_hint and "Its columns are" in error.diag.message_detail


@pytest.mark.parametrize(
    "value, expected",
    [
        ("date '1970-01-02'", 86400),
        ("timestamp '1970-01-01 00:01'", 60),
        ("timestamptz '1970-01-01 00:01+00'", 60),
        ("interval '2 minutes'", 120),
        ("time '00:00:30'", 30),
        ("12::money", 12),
        ("text 'label'", 1),
        ("'label'::region", 1),
        ("ARRAY[4.0]", 4),
    ],
)
def test_the_hinted_conversion_runs(db, value, expected):
    db.run_sql(
        f"""CREATE TYPE region AS ENUM ('label'); CREATE TABLE data AS SELECT 1 AS a, {value} AS "Y" """
    )
    expression = re.match(r".*: (.*)", get_hint(db, "gpu_nnls('data', x => '{a}')", "42804")).group(1)
    query = quote_literal(f"SELECT a, {expression} AS y FROM data")
    assert get_coefficients(db, f"gpu_nnls({query})") == {"a": pytest.approx(expected)}


@run_with_both_algorithms
def test_aliased_terms_and_groups_without_weight(db):
    db.run_sql("""CREATE TABLE data AS SELECT 2 AS g, i AS a, i AS b, 3 * i AS y, 1 AS w FROM generate_series(1, 5) AS i
              UNION ALL VALUES (1, 1, 0, 7, 1), (1, 0, 1, 7, 1), (0, 1, 2, 7, 0)""")
    details = collect_details(db)
    assert {row[5] for row in db.call_function("gpu_nnls('data', group_by => 'g', weights => 'w')")} == {
        "1",
        "2",
    }
    assert db.get_messages("NOTICE") == [
        "1 group with total weight 0 was skipped",
        "1 term is aliased, so the coefficients may not be unique",
    ]
    assert 'group "0"' in details[0] and 'term "b"' in details[1] and 'group "2"' in details[1]
    db.assert_sqlstate(
        "SELECT * FROM gpu_nnls('SELECT * FROM data WHERE g = 0', group_by => 'g', weights => 'w')", "22023"
    )


@run_with_both_algorithms
@pytest.mark.parametrize(
    "call, notice",
    [
        ("gpu_nnls_sparse($$VALUES (1, 'a', 1), (1, 'b', 1)$$, 'VALUES (1, 1)', NULL::text)", "aliased"),
        ("gpu_nnls('SELECT 1 AS a, 1 AS b, 1 AS y', l2 => 1)", None),
        ("gpu_nnls('SELECT 1 AS a, -1 AS y')", None),
        ("gpu_lasso('SELECT i AS a, i AS y FROM generate_series(1, 3) AS i')", "is 0 at l1 = 1"),
        ("gpu_lasso('SELECT i AS a, i AS y FROM generate_series(1, 3) AS i', l1 => 0.1)", None),
        ("gpu_lasso_sparse('VALUES (1, 1, 1), (2, 1, 2)', 'VALUES (1, 1), (2, 2)')", "is 0 at l1 = 1"),
    ],
)
def test_notices(db, call, notice):
    db.call_function(call)
    assert [notice in message for message in db.get_messages("NOTICE")] == [True] * bool(notice)
