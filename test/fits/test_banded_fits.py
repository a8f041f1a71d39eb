"""Sparse problems on which a first-order method stalls. The iteration count shows that a direct solver ran."""

import numpy as np
import pytest
from scipy import sparse

from support.fit_checks import Problem
from support.fit_problems import make_problem
from support.modes import run_on_both_devices
from support.seeds import create_rng

MAX_ITERATION_COUNT = 600


def solve_with_direct_solver(db, problem):
    fit = problem.solve_sparse(db)
    assert fit.converged and db.get_last_run()["iterations"] <= MAX_ITERATION_COUNT
    return fit


@run_on_both_devices
@pytest.mark.parametrize("max_iterations", [None, 5, 1_000_000])
@pytest.mark.parametrize("column_count", [1500, 5000])
def test_second_differences(db, column_count, max_iterations):
    A = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(column_count, column_count)).tocsr()
    j = np.arange(1, column_count + 1)
    for expected in (np.sin(np.pi * j / (column_count + 1)), 1 + np.sin(j / 100)):
        fit = solve_with_direct_solver(db, Problem(A, A @ expected, {"max_iterations": max_iterations}))
        np.testing.assert_allclose(fit.x, expected, atol=1e-7)


@run_on_both_devices
@pytest.mark.parametrize("column_count", [1000, 4000, 12_000])
def test_bidiagonal_chain(db, column_count):
    """Every solution is the negated running sum of y plus a constant."""
    A = sparse.diags([1.0, -1.0], [0, 1], shape=(column_count - 1, column_count)).tocsr()
    y = create_rng("chain", column_count).random(column_count - 1) - 0.5
    fit = solve_with_direct_solver(db, Problem(A, y))
    assert 0 <= fit.x.min() <= 1e-9
    np.testing.assert_allclose(fit.x[0] - fit.x[1:], np.cumsum(y), atol=1e-7)


@run_on_both_devices
@pytest.mark.parametrize("scale", [1e3, 1e5, 1e8, 1e12])
@pytest.mark.parametrize("column_count", [200, 5000])
def test_sum_to_one_by_a_row_with_a_large_scale(db, column_count, scale):
    expected = np.arange(1, column_count + 1) / (column_count * (column_count + 1) / 2)
    A = sparse.vstack([np.full((1, column_count), scale), sparse.eye(column_count)]).tocsr()
    fit = solve_with_direct_solver(db, Problem(A, np.append(scale, expected)))
    np.testing.assert_allclose(fit.x, expected, rtol=1e-6)


@run_on_both_devices
@pytest.mark.parametrize(
    "features",
    [
        (),
        ("intercept",),
        ("l2", "weights"),
        ("l1",),
        ("l1", "intercept", "weights"),
        ("l1", "positive", "l2"),
    ],
    ids="+".join,
)
def test_deconvolution_with_shuffled_columns(db, features):
    rng = create_rng("deconvolution", features)
    kernel = sparse.diags([1.0, 4.0, 6.0, 4.0, 1.0], -np.arange(5), shape=(5004, 5000)).tocsr()
    problem = make_problem(rng, kernel[:, rng.permutation(5000)], features)
    problem.assert_optimal(solve_with_direct_solver(db, problem), 1e-8)


def make_repeated_columns(rng):
    differences = sparse.diags([1.0, -2.0, 1.0], [0, -1, -2], shape=(402, 400)).tocsr()
    return sparse.hstack([differences, differences[:, ::7], -differences[:, ::11]])


def make_indicator_columns(rng):
    """Each of the two factors' columns sum to the intercept's."""
    return sparse.hstack(
        [sparse.eye(400).tocsr()[np.arange(1200) % 400], np.eye(5)[rng.integers(5, size=1200)]]
    )


@run_on_both_devices
@pytest.mark.parametrize(
    "features", [(), ("intercept",), ("l1",), ("l1", "intercept", "weights")], ids="+".join
)
@pytest.mark.parametrize("make_matrix", [make_repeated_columns, make_indicator_columns])
def test_aliased_columns_keep_small_coefficients(db, make_matrix, features):
    rng = create_rng("aliased", make_matrix.__name__, features)
    problem = make_problem(rng, make_matrix(rng).tocsr(), features)
    fit = solve_with_direct_solver(db, problem)
    problem.assert_optimal(fit, 1e-8)
    assert np.abs(fit.x).max() < 1e6
