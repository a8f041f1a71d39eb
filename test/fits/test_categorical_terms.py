"""Categorical columns against the same fit on indicator columns."""

import os

import numpy as np
import pytest

from support.fit_checks import INTERCEPT, make_indicators, read_fit
from support.fit_problems import make_problem
from support.modes import run_in_all_modes, run_on_both_devices
from support.seeds import create_rng
from support.session import FORCE_PARALLEL_SETTINGS, make_filtered_query

REGIONS = ["", "North", "it's", "north", "süd", "x" * 3000]  # in byte order
SIZES = ["small", "medium", "large"]  # in the enum's order


def list_terms(db, call):
    return [term for (term,) in db.fetch_rows(f"SELECT term FROM {call}")]


@run_in_all_modes
@pytest.mark.parametrize("features", [("intercept", "weights", "l1"), ("l2", "lower", "upper")])
def test_categories_equal_indicator_columns(db, features):
    rng = create_rng("categories", features)
    row_count, first = 900, int("intercept" in features)
    regions, sizes = rng.choice(REGIONS, row_count), rng.choice(SIZES, row_count)
    numbers = rng.normal(size=(row_count, 3))
    A = np.column_stack(
        [make_indicators(regions, REGIONS[first:]), numbers, make_indicators(sizes, SIZES[first:])]
    )
    terms = [f"region={region}" for region in REGIONS[first:]] + ["price", "v[1]", "v[2]"]
    terms += [f"size={size}" for size in SIZES[first:]]
    problem = make_problem(rng, A, features)
    db.run_sql(f"CREATE TYPE size AS ENUM {tuple(SIZES)}; CREATE DOMAIN label AS varchar")
    db.load_table(
        "data",
        "size size, region label, y float8, w float8, price float8, v1 float8, v2 float8",
        zip(sizes.tolist(), regions.tolist(), problem.y, problem.w, *numbers.T),
    )
    db.apply_settings(FORCE_PARALLEL_SETTINGS)

    for source, x, extra in [
        ("SELECT *, ARRAY[v1, v2] AS v FROM data", ["region", "price", "v", "size"], {}),
        ('SELECT *, v1 AS "v[1]", v2 AS "v[2]" FROM data', ["region", "price", "v[1]", "v[2]", "size"], {}),
        (
            "SELECT *, ARRAY[v1, v2] AS v, 1 AS g FROM data",
            ["region", "price", "v", "size"],
            {"group_by": "g"},
        ),
    ]:
        call = problem.format_dense_call(source, x=x, **extra)
        problem.assert_optimal(read_fit(db.call_function(call), terms))
        assert list_terms(db, call) == [INTERCEPT] * first + terms


@run_on_both_devices
@pytest.mark.parametrize("source", ["data", make_filtered_query("data")])
def test_ignored_rows_add_no_category(db, source):
    db.run_sql("""
        CREATE TABLE data (g, c, a, y, w) AS VALUES (1, 'a', 0, 9, 0), (1, 'aa', NULL, 9, 1), (1, NULL, 0, 9, 1),
            (1, 'b', 0, 1, 1), (1, 'c', 0, 3, 1), (1, 'b', 1, 2, 1), (2, 'd', 0, 9, 0)""")
    for group_by in ("NULL", "'g'"):
        rows = db.fetch_rows(f"""
            SELECT term, round(coefficient::numeric, 9)
            FROM gpu_nnls('{source}', x => '{{c,a}}', weights => 'w', intercept => true, group_by => {group_by})""")
        assert rows == [(INTERCEPT, 1), ("c=c", 2), ("a", 1)]


def test_a_volatile_input_is_read_once(db):
    """Each row has a category of its own, which a second evaluation would not repeat."""
    rows = db.fetch_rows("""
        SELECT term, coefficient FROM gpu_nnls(
            'SELECT y, y::text AS c FROM (SELECT random() AS y FROM generate_series(1, 20)) AS r', x => '{c}')""")
    assert len(rows) == 20
    np.testing.assert_allclose(
        [float(term[2:]) for term, _ in rows], [value for _, value in rows], atol=1e-12
    )


def test_equal_values_of_a_nondeterministic_collation_are_one_category(db):
    if not db.fetch_value("SELECT count(*) FROM pg_collation WHERE collprovider = 'i'"):
        pytest.skip("the server has no ICU")
    db.run_sql("""
        CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE data (c text COLLATE folded, y int);
        INSERT INTO data VALUES ('b', 4), ('a', 1), ('B', 6), ('A', 3), ('a2', 7)""")
    rows = db.fetch_rows("SELECT term, round(coefficient::numeric, 9) FROM gpu_nnls('data', x => '{c}')")
    assert rows == [("c=A", 2), ("c=a2", 7), ("c=B", 5)]


@pytest.mark.parametrize(
    "columns", ["i::text AS customer", "(i % 7000)::text AS customer, (i % 4000)::text AS b"]
)
def test_too_many_categories_are_refused_before_the_input_ends(db, columns):
    """The division fails in row 100,000."""
    x = "{a,customer,b}" if "AS b" in columns else "{a,customer}"
    error = db.assert_sqlstate(
        f"""SELECT * FROM gpu_lasso($$SELECT 1 / (100000 - i) AS y, (i % 2)::text AS a, {columns}
                                      FROM generate_series(1, 100000) AS i$$, x => '{x}')""",
        "54000",
    )
    assert '"customer"' in str(error) and "10000 terms" in str(error)


@run_on_both_devices
def test_groups_share_their_terms(db):
    db.run_sql("CREATE TABLE data (g, c, y) AS VALUES (1, 'a', 1), (1, 'b', 3), (2, 'a', 5), (2, 'c', 9)")
    rows = db.fetch_rows("""
        SELECT grp, array_agg(round(coefficient) ORDER BY term COLLATE "C")
        FROM gpu_nnls('data', x => '{c}', intercept => true, group_by => 'g') GROUP BY grp ORDER BY grp""")
    assert rows == [("1", [1, 2, 0]), ("2", [5, 0, 4])]


def test_repeated_calls_release_their_dictionaries(db):
    """More calls than a backend may have open files."""
    total = db.fetch_value("""
        SELECT sum(coefficient) FROM generate_series(1, 1200) AS i,
            LATERAL gpu_nnls(format($$SELECT %s AS y, 'a' AS c$$, i), x => '{c}')""")
    assert total == pytest.approx(1200 * 1201 / 2)
    assert len(os.listdir(f"/proc/{db.pid}/fd")) < 200
