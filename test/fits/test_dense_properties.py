"""gpu_nnls and gpu_lasso on seeded problems, checked against the optimality conditions."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from sklearn.linear_model import ElasticNet

from support.fit_checks import Problem, read_fit
from support.fit_problems import MATRICES, list_subsets, make_problem
from support.modes import run_in_all_modes, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.session import FORCE_PARALLEL_SETTINGS, make_filtered_query

SHARED_OPTIONS = list_subsets("intercept", "weights", "l2")
CONSTRAINTS = [*list_subsets("lower", "upper", "sum_to_one"), ("l1",), ("l1", "positive")]


def format_constraint_id(names):
    return "+".join(names) or "plain"


@run_with_both_algorithms
@pytest.mark.parametrize("constraints", CONSTRAINTS, ids=format_constraint_id)
@pytest.mark.parametrize("matrix", MATRICES)
def test_every_combination_of_options(db, mode, matrix, constraints):
    # The shared options act before any solver, so a GPU need not repeat all of them on every matrix.
    for shared in SHARED_OPTIONS if mode != "gpu" or matrix == "tall" else SHARED_OPTIONS[::7]:
        rng = create_rng(matrix, constraints, shared)
        problem = make_problem(rng, MATRICES[matrix](rng), constraints + shared)
        print("options:", problem.options)
        problem.assert_optimal(problem.solve_dense(db))


@run_in_all_modes
@pytest.mark.parametrize("matrix", MATRICES)
def test_an_exact_solution_is_found_to_rounding(db, matrix):
    rng = create_rng("exact", matrix)
    A = MATRICES[matrix](rng)
    true_coefficients = rng.random(A.shape[1]) * (np.arange(A.shape[1]) % 3 != 1)
    problem = Problem(A, A @ true_coefficients)
    fit = problem.solve_dense(db)
    problem.assert_optimal(fit)
    problem.assert_no_worse_than(fit, true_coefficients, tolerance=1e-12)


@run_on_both_devices
@pytest.mark.parametrize("matrix", ["tall", "correlated", "condition_1e6", "condition_1e10"])
def test_bounded_fits_are_no_worse_than_scipy(db, matrix):
    rng = create_rng("scipy", matrix)
    problem = make_problem(rng, MATRICES[matrix](rng), ("lower", "upper"))
    reference = lsq_linear(problem.A, problem.y, (problem.lower, problem.upper), method="bvls", tol=1e-14).x
    problem.assert_no_worse_than(problem.solve_dense(db), np.clip(reference, problem.lower, problem.upper))


@run_on_both_devices
@pytest.mark.parametrize("features", list_subsets("l2", "positive", "weights"), ids=format_constraint_id)
def test_penalties_are_on_the_scale_of_scikit_learn(db, features):
    rng = create_rng("sklearn", features)
    problem = make_problem(rng, MATRICES["tall"](rng), ("l1", "intercept", *features))
    alpha = problem.l1 + problem.l2
    model = ElasticNet(alpha=alpha, l1_ratio=problem.l1 / alpha, positive="positive" in features, tol=1e-13)
    model.fit(problem.A, problem.y, problem.weights)
    fit = problem.solve_dense(db)
    np.testing.assert_allclose([*fit.x, fit.intercept], [*model.coef_, model.intercept_], atol=1e-8)


@run_on_both_devices
@pytest.mark.parametrize("a_unit, y_unit", [(1e-100, 1), (1e100, 1), (1, 1e-100), (1e-60, 1e60)])
def test_results_are_scale_invariant(db, a_unit, y_unit):
    rng = create_rng("units")
    problem = make_problem(rng, MATRICES["tall"](rng))
    rescaled = Problem(problem.A * a_unit, problem.y * y_unit).solve_dense(db)
    np.testing.assert_allclose(rescaled.x * a_unit / y_unit, problem.solve_dense(db).x, atol=1e-12)


@run_on_both_devices
def test_equal_bounds_fix_a_coefficient(db):
    rng = create_rng("pinned")
    bounds = {"lower": [0.0, 0.25, -1.0], "upper": [np.inf, 0.25, -1.0]}
    problem = Problem(rng.normal(size=(30, 3)), rng.normal(size=30), bounds)
    problem.assert_optimal(problem.solve_dense(db))


@run_with_both_algorithms
@pytest.mark.parametrize("row_count, term_count", [(60_000, 5), (1200, 260)])
def test_many_batches_from_several_workers(db, row_count, term_count):
    rng = create_rng("batches", row_count)
    problem = make_problem(rng, rng.normal(size=(row_count, term_count)), ("intercept", "weights"))
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    problem.assert_optimal(problem.solve_dense(db))
    problem.assert_optimal(
        read_fit(db.call_function(problem.format_dense_call(make_filtered_query("data"))), problem.terms)
    )


@run_on_both_devices
def test_toasted_arrays_with_scalar_columns(db):
    rng = create_rng("arrays")
    problem = make_problem(rng, rng.normal(size=(500, 301)), ("l1", "intercept"))
    db.load_table(
        "data", "y float8, first float8, v float8[]", ((y, a, v) for y, a, *v in problem.list_rows())
    )
    terms = ["first"] + [f"v[{j}]" for j in range(1, 301)]
    for source in ("data", make_filtered_query("data")):
        problem.assert_optimal(read_fit(db.call_function(problem.format_dense_call(source)), terms))


@run_on_both_devices
def test_a_constant_column_with_an_intercept(db):
    rng = create_rng("constant")
    A = np.column_stack([rng.normal(size=50), np.full(50, 0.1)])
    for options in ({}, {"lower": [-np.inf]}, {"l1": 0.01}):
        problem = Problem(A, 2 * A[:, 0] + 5 + rng.normal(size=50), options | {"intercept": True})
        fit = problem.solve_dense(db)
        problem.assert_optimal(fit)
        assert abs(fit.intercept) < 1e3


@run_on_both_devices
@pytest.mark.parametrize("term_count", [1, 3, 4, 17, 125, 126, 127])
def test_the_qr_update_at_its_width_and_magnitude_limits(db, term_count):
    """The CPU's own update takes up to 128 columns in panels of 4, and leaves extreme values to LAPACK."""
    rng = create_rng("panels", term_count)
    A = rng.normal(size=(601, term_count))
    A[300, 0] = 1e-120
    problem = make_problem(rng, A, ("intercept", "weights"))
    for order in (slice(None), slice(None, 300)):
        subset = Problem(
            A[order], problem.y[order], problem.options | {"intercept": term_count > 3}, problem.w[order]
        )
        subset.assert_optimal(subset.solve_dense(db))
