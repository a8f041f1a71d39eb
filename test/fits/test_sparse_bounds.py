"""The arguments lower, upper and sum_to_one of gpu_nnls_sparse, in each of its three solvers."""

import numpy as np
import pytest
from scipy import sparse

from support.fit_checks import Problem
from support.fit_problems import generate_skewed_sparse, make_problem
from support.logistic_checks import list_fit_messages
from support.modes import run_on_both_devices
from support.seeds import create_rng

NO_LOWER_BOUND = "-infinity"

# Bounds are multiples of a typical coefficient, which is the inverse of the column count.
CONSTRAINTS = {
    "none": {"lower": NO_LOWER_BOUND},
    "box": {"lower": -0.3, "upper": 0.7},
    "above_zero": {"lower": 0.1},
    "below_zero": {"lower": NO_LOWER_BOUND, "upper": -0.1},
    "distant": {"lower": -1e12, "upper": 0.5},
    "equal": {"lower": 0.3, "upper": 0.3},
    "simplex": {"sum_to_one": True},
    "plane": {"lower": NO_LOWER_BOUND, "sum_to_one": True},
    "capped_simplex": {"lower": 0.1, "upper": 2, "sum_to_one": True},
}


def generate_banded(rng):
    """Too wide for the dense solver, which would otherwise hide a failure of the band solver."""
    return sparse.diags([1.0, 2.1, 1.0], -np.arange(3), shape=(4102, 4100)).tocsr()[:, rng.permutation(4100)]


MATRICES = {
    "dense": lambda rng: generate_skewed_sparse(rng, 60, 12, entries_per_column=20),
    "iterative": lambda rng: generate_skewed_sparse(rng, 3000, 1100),
    "band": generate_banded,
}


def make_constrained_problem(A, constraints, features=()):
    base = make_problem(create_rng("bounds", A.shape, features), A, features)
    unit = 1 / A.shape[1]
    y = base.y * unit * float(np.median(base.column_norms)) / np.sqrt(A.shape[0])
    options = {
        name: value * unit if type(value) in (int, float) else value for name, value in constraints.items()
    }
    return Problem(A, y, base.options | options, base.weights)


def solve_problem(db, problem, solver):
    """After the iteration limit, only a narrow band is solved directly."""
    problem.options["max_iterations"] = 1 if solver == "band" else None
    return problem.solve_sparse(db)


@run_on_both_devices
@pytest.mark.parametrize("solver", MATRICES)
@pytest.mark.parametrize("features", [(), ("intercept", "weights", "l2")], ids="+".join)
def test_optimality(db, solver, features):
    A = MATRICES[solver](create_rng("matrix", solver))
    for name, constraints in CONSTRAINTS.items():
        problem = make_constrained_problem(A, constraints, features)
        fit = solve_problem(db, problem, solver)
        problem.assert_optimal(fit, 1e-8)
        if name in ("box", "capped_simplex") and solver != "dense":
            assert {float(problem.lower), float(problem.upper)} < set(fit.x)
    assert not list_fit_messages(db)


@run_on_both_devices
@pytest.mark.parametrize("solver", MATRICES)
def test_sum_to_one_in_degenerate_problems(db, solver):
    A = MATRICES[solver](create_rng("matrix", solver))
    row_count, column_count = A.shape
    vertex = np.where(np.arange(column_count) < 4, 0.25, 0)
    problem = Problem(A, A @ (3 * vertex), {"upper": 0.25, "sum_to_one": True})
    problem.assert_optimal(solve_problem(db, problem, solver), 1e-8)

    problem = Problem(A * 1e-20, np.zeros(row_count), {"sum_to_one": True})
    problem.assert_optimal(solve_problem(db, problem, solver), 1e-8)

    # The constraint makes the coefficient of a zero column unique.
    expected = np.full(column_count + 1, 1 / (column_count + 1))
    extended = sparse.hstack([A, sparse.csr_matrix((row_count, 1))]).tocsr()
    fit = solve_problem(db, Problem(extended, extended @ expected, {"sum_to_one": True}), solver)
    np.testing.assert_allclose(fit.x, expected, rtol=1e-5)
    assert fit.converged and not list_fit_messages(db)


@run_on_both_devices
def test_the_iteration_limit_returns_a_feasible_point(db):
    A = MATRICES["iterative"](create_rng("limit"))
    problem = make_constrained_problem(A, CONSTRAINTS["capped_simplex"])
    problem.options["max_iterations"] = 2
    fit = problem.solve_sparse(db)
    problem.assert_consistent(fit)
    assert not fit.converged


@pytest.mark.parametrize(
    "arguments, sqlstate, message",
    [
        ("upper => -1", "22023", "lower bound 0 exceeds upper bound -1"),
        ("lower => 'infinity'", "22023", "allow no finite value"),
        ("upper => 'NaN'", "22023", "upper must be"),
        ("lower => NULL", "22004", "lower must not be NULL"),
        ("upper => 0.4, sum_to_one => true", "22023", "the column count is 2, with lower 0 and upper 0.4"),
        ("lower => 0.6, sum_to_one => true", "22023", "sum_to_one is infeasible"),
    ],
)
def test_invalid_bounds(db, arguments, sqlstate, message):
    call = f"gpu_nnls_sparse('VALUES (1, 1, 1), (1, 2, 1)', 'VALUES (1, 1)', {arguments})"
    assert message in str(db.assert_sqlstate(f"SELECT * FROM {call}", sqlstate))
