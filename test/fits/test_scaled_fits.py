"""With scales and offsets from 1e-12 to 1e12, converged = true means that the coefficients are correct."""

import numpy as np
import pytest
from scipy import sparse

from support.fit_checks import Problem, read_fit
from support.fit_exact import solve_in_rationals
from support.modes import run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.session import format_named_arguments

EXPONENTS = [-12, -9, -6, -3, 3, 6, 9, 12]
ROW_COUNT, TERM_COUNT = 14, 3
DENSE_TOLERANCE, SPARSE_TOLERANCE = 2e-4, 1e-6
ROW_SCALINGS = ["one_row", "all_rows", "weights", "one_y"]


def make_small_problem(rng, scaling, exponent, options):
    """Returns the problem, and the natural size of each coefficient."""
    factor = 10.0**exponent
    A = rng.normal(size=(ROW_COUNT, TERM_COUNT)) * (rng.random((ROW_COUNT, TERM_COUNT)) < 0.8)
    A[:TERM_COUNT] += 3 * np.eye(TERM_COUNT)
    y = A @ rng.normal(0.7, 1, TERM_COUNT) + 0.1 * rng.normal(size=ROW_COUNT)
    row_scales, units, weights = np.ones(ROW_COUNT), np.ones(TERM_COUNT), None
    if scaling == "one_row":
        row_scales[rng.integers(ROW_COUNT)] = factor
    elif scaling == "all_rows":
        row_scales = factor ** rng.uniform(-1, 1, ROW_COUNT)
    elif scaling == "weights":
        weights = factor ** rng.uniform(-1, 1, ROW_COUNT)
    elif scaling == "one_y":
        y[rng.integers(ROW_COUNT)] *= factor
    elif scaling == "columns":
        units = factor ** rng.uniform(-1, 1, TERM_COUNT)
    else:
        A, y = A + factor * rng.uniform(0.5, 1, TERM_COUNT), y + factor * rng.integers(2)
    return Problem(A * row_scales[:, None] / units, y * row_scales, options, weights), units


def solve_grouped(problem, db):
    """The other group has another offset and scale."""
    rows = [[*row, 1] for row in problem.list_rows()] + [
        [*(np.abs(row) * 3 + 1e9), 2] for row in problem.list_rows()
    ]
    db.load_table("data", f"{problem.format_columns()}, shop int", rows)
    return read_fit(
        [row for row in db.call_function(problem.format_dense_call(group_by="shop")) if row[5] == "1"],
        problem.terms,
    )


def solve_summary(problem, db):
    db.load_table("data", problem.format_columns(), problem.list_rows())
    weights = format_named_arguments({} if problem.weights is None else {"weights": "w"})
    db.run_sql(
        f"DROP TABLE IF EXISTS summary; CREATE TABLE summary AS SELECT * FROM gpu_fit_summary('data'{weights})"
    )
    rows = db.call_function(problem.format_dense_call("summary", weights="weight"))
    return read_fit(rows, [f"x[{j + 1}]" for j in range(TERM_COUNT)])


SOLVERS = {
    "dense": Problem.solve_dense,
    "grouped": solve_grouped,
    "summary": solve_summary,
    "sparse": Problem.solve_sparse,
}


@run_on_both_devices
@pytest.mark.parametrize(
    "options", [{}, {"intercept": True}, {"l1": 0.01}], ids=["nnls", "intercept", "lasso"]
)
@pytest.mark.parametrize("scaling", [*ROW_SCALINGS, "columns", "offsets"])
def test_small_problems_against_rational_arithmetic(db, scaling, options):
    for exponent in EXPONENTS:
        problem, units = make_small_problem(
            create_rng(scaling, exponent, options), scaling, exponent, options
        )
        expected, expected_intercept = solve_in_rationals(problem)
        sizes = np.maximum(np.abs(expected), units)
        is_well_conditioned = (
            abs(exponent) <= 3 or scaling == "columns" or (scaling == "offsets" and problem.has_intercept)
        )
        for name, solve in SOLVERS.items():
            fit = solve(problem, db)
            assert fit.converged or not is_well_conditioned, (name, exponent)
            if fit.converged:
                tolerance = SPARSE_TOLERANCE if name == "sparse" or is_well_conditioned else DENSE_TOLERANCE
                assert np.max(np.abs(fit.x - expected) / sizes) <= tolerance, (name, exponent)
                intercept_size = np.max(np.abs(problem.A) @ sizes + np.abs(problem.y))
                assert abs(fit.intercept - expected_intercept) <= tolerance * intercept_size, (name, exponent)


def make_exact_problem(rng, structure, scaling, exponent):
    """Small integers and powers of two, so that y = A x holds exactly. Returns the problem, x and its units."""
    factor_bits = round(exponent * np.log2(10))
    column_count = 1100 if structure == "banded" else 4100
    rows = np.repeat(np.arange(3 * column_count), 3)
    bandwidth = 4 if structure == "banded" else column_count
    columns = (
        rows // 3 + rng.integers(bandwidth, size=len(rows)) * (np.arange(len(rows)) % 3 > 0)
    ) % column_count
    A = sparse.csr_matrix((rng.integers(1, 9, len(rows)).astype(float), (rows, columns)))
    x = rng.integers(1, 100, column_count) * (rng.random(column_count) < 0.8).astype(float)
    row_scales, units = np.ones(A.shape[0]), np.ones(column_count)
    if scaling == "one_row":
        row_scales[rng.integers(A.shape[0])] = 2.0**factor_bits
    elif scaling == "all_rows":
        row_scales = 2.0 ** np.round(factor_bits * rng.random(A.shape[0]))
    elif scaling == "one_y":
        x[rng.integers(column_count)] = 2.0**factor_bits
    else:
        units = 2.0 ** np.round(factor_bits * rng.uniform(-1, 1, column_count))
    scaled = sparse.diags(row_scales) @ A @ sparse.diags(1 / units)
    return Problem(scaled.tocsr(), row_scales * (A @ x)), x * units, units


@run_on_both_devices
@pytest.mark.parametrize("scaling", ["one_row", "all_rows", "one_y", "columns"])
@pytest.mark.parametrize("structure", ["banded", "random"])
def test_wide_problems_against_known_solutions(db, structure, scaling):
    for exponent in [-12, 2, 6, 12]:
        problem, expected, units = make_exact_problem(
            create_rng(structure, scaling, exponent), structure, scaling, exponent
        )
        problem.options["max_iterations"] = 300
        fit = problem.solve_sparse(db)
        assert fit.converged or (structure == "random" and scaling != "columns" and exponent != 2), exponent
        if fit.converged:
            assert np.max(np.abs(fit.x - expected) / np.maximum(expected, 50 * units)) <= 1e-5, exponent


@run_with_both_algorithms
@pytest.mark.parametrize(
    "call",
    [
        "gpu_lasso('events', x => '{t}', l1 => 0)",
        "gpu_nnls('events', x => '{t}', intercept => true, weights => 'weight')",
        "gpu_nnls('events', x => '{t}', intercept => true, group_by => 'shop')",
        "gpu_lasso($$SELECT * FROM gpu_fit_summary('events', x => '{t}')$$, weights => 'weight', l1 => 0)",
        "gpu_lasso_sparse('SELECT g, 1, t FROM events', 'SELECT g, y, weight FROM events', l1 => 0)",
    ],
)
def test_epoch_microseconds(db, call):
    db.run_sql("""CREATE TABLE events AS SELECT g, 1.7e15 + g AS t, 2 * g + 5 AS y, g % 3 AS shop, g / 7.0 AS weight
              FROM generate_series(1, 100) AS g""")
    rows = db.fetch_rows(f"SELECT coefficient, residual_norm, converged FROM {call} ORDER BY coefficient")
    assert len(rows) in (2, 6)
    for (coefficient, residual_norm, converged), expected in zip(
        rows, np.repeat([5 - 3.4e15, 2], len(rows) // 2)
    ):
        assert coefficient == pytest.approx(expected, rel=1e-12) and residual_norm < 1e-6 and converged


@run_on_both_devices
def test_epoch_microseconds_among_many_sparse_columns(db):
    db.run_sql("""CREATE TABLE matrix AS SELECT g AS row_id, g % 4500 AS col_id, (1 + g % 7)::float8 AS value FROM generate_series(1, 18000) AS g
              UNION ALL SELECT g, -1, 1.7e15 + g * g % 101 FROM generate_series(1, 18000) AS g;
              CREATE TABLE response AS SELECT row_id, sum(2 * value - CASE col_id WHEN -1 THEN 3.4e15 ELSE 0 END) AS value FROM matrix GROUP BY 1""")
    error, converged = db.fetch_row("""SELECT max(abs(coefficient - 2)), bool_and(converged)
                                 FROM gpu_nnls_sparse('matrix', 'response', intercept => true) WHERE col_id IS NOT NULL""")
    assert converged and error < 1e-5


@run_on_both_devices
@pytest.mark.parametrize("solve", [Problem.solve_dense, Problem.solve_sparse], ids=["dense", "sparse"])
@pytest.mark.parametrize("offset", [1e6, 1e9, 1e12, 1e14, 1.7e15])
def test_an_offset_with_an_explicit_constant_term(db, solve, offset):
    steps = np.arange(100.0)
    fit = solve(Problem(np.column_stack([np.full(100, -1.0), offset + steps]), 2 * steps), db)
    assert fit.converged or offset > 1e9
    assert not fit.converged or fit.x == pytest.approx([2 * offset, 2], rel=DENSE_TOLERANCE)
    assert len(db.get_messages("WARNING")) == (not fit.converged)


@run_with_both_algorithms
def test_rows_of_larger_weight_arrive_later(db):
    """The first batches have a far larger offset and negligible weight, so they must not remain the origin."""
    db.run_sql("""CREATE TABLE data AS SELECT a, 3 * a + 1 AS y, w FROM generate_series(1, 300000) AS g,
              LATERAL (SELECT CASE WHEN g < 250000 THEN 2.0::float8 ^ 50 + g ELSE g % 7 / 1000.0 END AS a,
                              CASE WHEN g < 250000 THEN 1e-60 ELSE 1 END::float8 AS w) AS row""")
    rows = db.call_function("gpu_nnls('data', weights => 'w', intercept => true)")
    assert [row[1] for row in rows] == pytest.approx([1, 3], rel=1e-9)


@run_on_both_devices
@pytest.mark.parametrize("noise", [0, 1e-3])
@pytest.mark.parametrize("basis", ["gaussians", "exponentials", "decaying_weights"])
def test_rows_that_decay_to_zero_converge(db, basis, noise):
    rng, t = create_rng("decay", basis, noise), np.linspace(0, 100, 300)[:, None]
    A = {
        "gaussians": np.exp(-((t - np.linspace(30, 60, 12)) ** 2) / 20),
        "exponentials": np.exp(-t / np.geomspace(0.3, 3, 5)),
        "decaying_weights": rng.random((300, 6)),
    }[basis]
    weights = np.exp(-t[:, 0]) if basis == "decaying_weights" else None
    expected = (np.arange(A.shape[1]) % 3 == 0) * 1.0
    problem = Problem(A, A @ expected + noise * rng.normal(size=300), {}, weights)
    for fit in (problem.solve_dense(db), problem.solve_sparse(db)):
        problem.assert_optimal(fit)
        assert noise or fit.x == pytest.approx(expected, abs=1e-9)
