"""Sparse fits with nearly or exactly dependent columns. The oracle is the vector that generated y."""

import numpy as np
import pytest
from scipy import sparse

from support.fit_checks import Problem
from support.modes import run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng

# L-BFGS runs first at both sizes. The dense solver can follow it only at the first.
DENSE_SHAPE, WIDE_SHAPE = (9000, 500), (18000, 6000)
OPTIONS = {"nnls": {}, "lasso": {"l1": 0, "intercept": True}}


def generate_matrix(rng, shape, entries_per_column=12):
    row_count, column_count = shape
    columns = np.repeat(np.arange(column_count), entries_per_column)
    rows = rng.integers(row_count, size=len(columns))
    return sparse.csc_matrix((rng.normal(size=len(columns)), (rows, columns)), shape=shape)


def append_combination(rng, A, factors, perturbation=0.0):
    """Appends a combination of the first columns, with a relative perturbation of each entry."""
    column = A[:, : len(factors)] @ sparse.csc_matrix(np.array(factors, float)[:, None])
    column.data *= 1 + perturbation * rng.normal(size=column.nnz)
    return sparse.hstack([A, column]).tocsc()


def make_exact_problem(rng, A, options, weights=None):
    expected = rng.uniform(1, 2, A.shape[1])
    expected[-1] = 5
    return Problem(A, A @ expected, dict(options), weights), expected


def assert_correct_or_unconverged(db, problem, expected):
    fit = problem.solve_sparse(db)
    problem.assert_consistent(fit)
    assert not list_alias_notices(db)
    if fit.converged:
        np.testing.assert_allclose(fit.x, expected, rtol=1e-5)
    else:
        assert len(db.get_messages("WARNING")) == 1
    return fit


def list_alias_notices(db):
    return [notice for notice in db.get_messages("NOTICE") if "aliased" in notice]


@run_on_both_devices
@pytest.mark.parametrize("function", OPTIONS)
@pytest.mark.parametrize("perturbation", [1e-4, 1e-5, 1e-6, 1e-7])
@pytest.mark.parametrize("shape", [DENSE_SHAPE, WIDE_SHAPE], ids=["dense", "wide"])
def test_nearly_collinear_pair(db, shape, perturbation, function):
    rng = create_rng("collinear pair", shape, perturbation)
    A = append_combination(rng, generate_matrix(rng, shape), [3], perturbation)
    fit = assert_correct_or_unconverged(db, *make_exact_problem(rng, A, OPTIONS[function]))
    assert fit.converged or shape == WIDE_SHAPE


@run_with_both_algorithms
@pytest.mark.parametrize("factors", [(1,), (-2,), (1, 2)], ids=str)
def test_near_dependence_with_weights_and_noise_in_other_rows(db, factors):
    rng = create_rng("dependence and noise", *factors)
    A = append_combination(rng, generate_matrix(rng, WIDE_SHAPE), factors, 1e-6)
    A = sparse.vstack([A, sparse.csc_matrix((100, A.shape[1]))]).tocsc()
    problem, expected = make_exact_problem(rng, A, {}, rng.uniform(0.5, 2, A.shape[0]))
    problem.y[-100:] = rng.normal(size=100)
    assert_correct_or_unconverged(db, problem, expected)


@run_on_both_devices
@pytest.mark.parametrize("function", OPTIONS)
@pytest.mark.parametrize("perturbation", [1e-5, 1e-6, 1e-7])
@pytest.mark.parametrize("shape", [DENSE_SHAPE, WIDE_SHAPE], ids=["dense", "wide"])
def test_nearly_dependent_triple(db, shape, perturbation, function):
    rng = create_rng("dependent triple", shape, perturbation)
    A = append_combination(rng, generate_matrix(rng, shape), [1, 2], perturbation)
    fit = assert_correct_or_unconverged(db, *make_exact_problem(rng, A, OPTIONS[function]))
    assert fit.converged or shape == WIDE_SHAPE


@run_with_both_algorithms
@pytest.mark.parametrize("function", OPTIONS)
@pytest.mark.parametrize("factor", [1, -0.3])
def test_exactly_collinear_pair_converges_with_a_notice(db, factor, function):
    rng = create_rng("exact pair", factor)
    A = append_combination(rng, generate_matrix(rng, WIDE_SHAPE), [factor])
    problem, expected = make_exact_problem(rng, A, OPTIONS[function], rng.uniform(0.5, 2, A.shape[0]))
    fit = problem.solve_sparse(db)
    problem.assert_optimal(fit, 1e-8)
    np.testing.assert_allclose(fit.x[1:-1], expected[1:-1], rtol=1e-6)
    np.testing.assert_allclose(fit.x[0] + factor * fit.x[-1], expected[0] + factor * expected[-1], atol=1e-6)
    (notice,) = list_alias_notices(db)
    assert "1 term is aliased" in notice


@run_on_both_devices
@pytest.mark.parametrize("noise", [0, 1e-6, 0.1])
def test_exactly_dependent_triple_converges(db, noise):
    rng = create_rng("exact triple")
    problem, _ = make_exact_problem(
        rng, append_combination(rng, generate_matrix(rng, WIDE_SHAPE), [1, 2]), {}
    )
    problem.y += noise * rng.normal(size=len(problem.y))
    problem.assert_optimal(problem.solve_sparse(db), 1e-8)


@run_on_both_devices
@pytest.mark.parametrize("l2", [1e-16, 1e-3])
def test_ridge_penalty_splits_equal_columns_evenly(db, l2):
    rng = create_rng("ridge")
    A = append_combination(rng, generate_matrix(rng, WIDE_SHAPE), [1])
    problem, _ = make_exact_problem(rng, A, {"l2": l2})
    fit = problem.solve_sparse(db)
    problem.assert_optimal(fit, 1e-8)
    np.testing.assert_allclose(fit.x[0], fit.x[-1], rtol=1e-6)
    assert not list_alias_notices(db)


@run_on_both_devices
@pytest.mark.parametrize("function", OPTIONS)
def test_underdetermined_problem_converges_with_a_notice(db, function):
    rng = create_rng("underdetermined")
    A = append_combination(rng, generate_matrix(rng, (2000, 6000)), [1], 1e-6)
    problem, _ = make_exact_problem(rng, A, OPTIONS[function])
    problem.assert_optimal(problem.solve_sparse(db), 1e-8)
    assert len(list_alias_notices(db)) == 1


@run_on_both_devices
@pytest.mark.parametrize("noise", [0, 1e-9])
def test_independent_columns_converge_without_a_notice(db, noise):
    rng = create_rng("independent")
    problem, expected = make_exact_problem(rng, generate_matrix(rng, WIDE_SHAPE), {})
    problem.y += noise * rng.normal(size=len(problem.y))
    fit = problem.solve_sparse(db)
    assert fit.converged and not list_alias_notices(db)
    np.testing.assert_allclose(fit.x, expected, rtol=1e-6)
