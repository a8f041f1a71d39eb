"""gpu_predict against plain SQL, and gpu_fit_statistics against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm

from support.keys import KEY_TYPES
from support.modes import run_on_both_devices
from support.seeds import create_rng
from support.session import FORCE_PARALLEL_SETTINGS, quote_literal

MODEL = {"(intercept)": 0.5, "a": 2, "v[2]": -1, "region=b=c": 3, "region=": 4, "kind=new": 5, "flag": 0.25}
PREDICTION = """0.5 + 2 * a - v[2] + 3 * (region = 'b=c')::int + 4 * (region = '')::int + 5 * (kind = 'new')::int
                + 0.25 * flag::int"""


def format_model(model):
    rows = ", ".join(f"({quote_literal(term)}, {float(value)!r})" for term, value in model.items())
    return quote_literal(f"SELECT * FROM (VALUES {rows}) m(term, coefficient)")


def create_data(db):
    db.run_sql(
        """CREATE TYPE kind AS ENUM ('old', 'new');
           CREATE TABLE data AS
           SELECT i % 4000 AS id, nullif(i % 17, 0) / 4.0 AS "A", (ARRAY[1, i % 5, 2])[:1 + sign(i % 50)::int] AS v,
                  (ARRAY['a', 'b=c', '', 'unseen', NULL])[1 + i % 5]::varchar AS region,
                  (ARRAY['old', 'new'])[1 + i % 2]::kind AS kind, i % 3 = 0 AS flag, NULL::int AS unused
           FROM generate_series(1, 5000) i"""
    )


@run_on_both_devices
@pytest.mark.parametrize("link, function", [("identity", "{}"), ("logit", "1 / (1 + exp(-({})))")])
@pytest.mark.parametrize("is_parallel", [False, True])
def test_predictions_equal_plain_sql(db, link, function, is_parallel):
    create_data(db)
    db.apply_settings(FORCE_PARALLEL_SETTINGS if is_parallel else {})
    actual = db.fetch_rows(
        f"SELECT * FROM gpu_predict('data', {format_model(MODEL)}, link => '{link}') ORDER BY 1, 2"
    )
    assert (db.get_last_run()["workers"] > 0) == is_parallel
    expression = function.format(PREDICTION.replace("* a", '* "A"'))
    expected = db.fetch_rows(f"SELECT id, ({expression})::float8 FROM data ORDER BY 1, 2")
    np.testing.assert_allclose(np.array(actual, float), np.array(expected, float), rtol=1e-13)


@run_on_both_devices
@pytest.mark.parametrize("key_type", ["bigint", "text", "uuid", "numeric", "date"])
def test_ids_of_every_type(db, key_type):
    column_type, generate_keys, output_type = KEY_TYPES[key_type]
    keys = generate_keys(create_rng("predict", key_type), 50)
    rows = ", ".join(f"({quote_literal(str(key))}::{column_type}, {i})" for i, key in enumerate(keys))
    db.run_sql(f"CREATE TABLE data (customer, a) AS VALUES {rows}")
    argument = f", NULL::{output_type}" if output_type else ""
    call = f"gpu_predict('data', {format_model({'a': 2})}{argument}, id => 'customer')"
    assert (
        db.fetch_value(f"SELECT count(*) FROM {call} JOIN data ON id = customer AND prediction = 2 * a") == 50
    )


@pytest.mark.parametrize(
    "model, arguments, sqlstate",
    [
        (format_model({"missing": 1}), "", "42703"),
        (format_model({"a=1": 1}), "", "42703"),
        (format_model({"region": 1}), "", "42804"),
        (format_model({"a": 1, "A": 2}), "", "21000"),
        ("$$SELECT 'a' AS term, 1 AS coefficient FROM generate_series(1, 2)$$", "", "21000"),
        ("$$SELECT 'a' || generate_series(1, 1e9) AS term, 1 AS coefficient$$", "", "54000"),
        ("$$SELECT 'a' AS term, NULL::int AS coefficient$$", "", "22004"),
        ("$$SELECT 'a' AS term, 1 AS coefficient WHERE false$$", "", "22023"),
        ("$$SELECT 'a' AS term$$", "", "42703"),
        (format_model({"a": 1e308}), "", "22003"),
        (format_model({"a": 1}), ", link => 'probit'", "22023"),
        (format_model({"a": 1}), ", id => 'unused'", "22004"),
    ],
)
def test_invalid_models(db, model, arguments, sqlstate):
    create_data(db)
    db.assert_sqlstate(f"SELECT * FROM gpu_predict('data', {model}{arguments})", sqlstate)


def test_a_text_key_type_is_not_taken_for_id(db):
    db.run_sql("CREATE TABLE data (id, a) AS VALUES ('x', 3)")
    assert db.call_function(f"gpu_predict('data', {format_model({'a': 2})}, NULL::text)") == [("x", 6)]
    error = db.assert_sqlstate(f"SELECT * FROM gpu_predict('data', {format_model({'a': 2})})", "42804")
    assert db.fetch_rows(error.diag.message_hint) == [("x", 6)]


def load_observations(db, columns):
    text = "\n".join([",".join(columns), *(",".join(map(str, row)) for row in zip(*columns.values()))])
    types = ", ".join(f"{name} {'text' if name == 'region' else 'float8'}" for name in columns)
    db.load_csv("data", types, text)


@run_on_both_devices
@pytest.mark.parametrize("has_intercept", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_statistics_equal_statsmodels(db, has_intercept, is_weighted):
    rng = create_rng("statistics", has_intercept, is_weighted)
    a, b, c = rng.normal([[100], [0], [3]], [[1], [1e-3], [50]], (3, 300))
    region, weights = (
        rng.choice(["n", "s", "w"], 300),
        rng.integers(0, 4, 300) if is_weighted else np.ones(300),
    )
    y = 5 + a + 900 * b + (region == "s") + rng.normal(size=300)
    load_observations(db, {"y": y, "a": a, "b": b, "c": c, "d": a - 2 * c, "region": region, "w": weights})
    db.run_sql("INSERT INTO data (y) VALUES (1)")
    terms = {"b": b, "region=s": region == "s", "a": a} | (
        {"(intercept)": np.ones(300)} if has_intercept else {}
    )
    matrix = np.column_stack([*terms.values()]).astype(float)[weights > 0]
    expected = sm.WLS(y[weights > 0], matrix, weights[weights > 0], hasconst=has_intercept).fit()
    model = {"c": 0} | dict(zip(terms, expected.params)) | {"d": 0}

    argument = ", weights => 'w'" if is_weighted else ""
    call = f"gpu_fit_statistics('data', {format_model(model)}{argument})"
    rows = db.fetch_rows(f"SELECT * FROM {call} ORDER BY ordinal")

    order = ["(intercept)"] * has_intercept + ["c", "b", "region=s", "a", "d"]
    errors = dict(zip(terms, expected.bse))
    assert [row[1:] for row in rows] == [
        (
            term,
            model[term],
            pytest.approx(errors.get(term), rel=1e-9),
            term == "d",
            expected.nobs,
            pytest.approx(expected.rsquared, rel=1e-9),
        )
        for term in order
    ]
    assert "1 row with a NULL was skipped" in db.get_messages("NOTICE")


@run_on_both_devices
def test_longley_has_the_certified_standard_errors(db, public_data):
    text = (public_data / "fits/longley.csv").read_text()
    terms = "gnpdefl,gnp,unemp,armed,pop,year"
    db.load_csv("data", ", ".join(f"{name} float8" for name in f"obs,y,{terms}".split(",")), text)
    db.run_sql(f"CREATE TABLE model AS SELECT * FROM gpu_lasso('data', x => '{{{terms}}}', l1 => 0)")
    rows = db.fetch_rows(
        "SELECT std_error, r_squared FROM gpu_fit_statistics('data', 'model') ORDER BY ordinal"
    )
    certified = [
        890420.383607373,
        84.9149257747669,
        0.0334910077722432,
        0.488399681651699,
        0.214274163161675,
        0.226073200069370,
        455.478499142212,
    ]
    np.testing.assert_allclose(rows, [(error, 0.995479004577296) for error in certified], rtol=1e-10)


def test_degenerate_statistics_are_null(db):
    db.run_sql("CREATE TABLE data (a, b, y) AS VALUES (1, 7, 2), (2, 7, 2)")
    columns = "SELECT std_error, aliased, r_squared FROM gpu_fit_statistics('data', {}) ORDER BY ordinal"
    model = format_model({"(intercept)": 1, "a": 1, "b": 1})
    assert db.fetch_rows(columns.format(model)) == [
        (None, False, None),
        (None, False, None),
        (None, True, None),
    ]
    assert db.fetch_rows(columns.format(format_model({"(intercept)": 2}))) == [(0, False, None)]
    db.run_sql("TRUNCATE data")
    db.assert_sqlstate(columns.format(model), "22023")
