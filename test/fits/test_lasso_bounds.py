"""gpu_lasso with penalty_factor, lower and upper, checked against the optimality conditions."""

import numpy as np
import pytest

from support.fit_checks import Problem
from support.fit_problems import MATRICES, make_problem
from support.modes import run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng


@run_on_both_devices
def test_a_factor_of_zero_leaves_a_term_unpenalized(db):
    db.run_sql("CREATE TABLE data (a, b, y) AS VALUES (1, 1, 4), (1, -1, 2), (-1, 1, -2), (-1, -1, -4)")
    rows = db.fetch_rows("SELECT coefficient FROM gpu_lasso('data', l1 => 0.5, penalty_factor => '{0,1}')")
    np.testing.assert_allclose(np.ravel(rows), [0, 3, 0.5], atol=1e-14)


@run_with_both_algorithms
@pytest.mark.parametrize("matrix", MATRICES)
def test_factors_and_bounds(db, matrix):
    for features in [
        ("penalty_factor",),
        ("penalty_factor", "lower", "upper", "intercept"),
        ("penalty_factor", "lower", "upper", "positive", "weights", "l2"),
    ]:
        rng = create_rng(matrix, features)
        problem = make_problem(rng, MATRICES[matrix](rng), ("l1", *features))
        problem.assert_optimal(problem.solve_dense(db))


@run_with_both_algorithms
@pytest.mark.parametrize("matrix", ["tall", "underdetermined", "rank_deficient"])
def test_intervals_that_exclude_zero(db, matrix):
    rng = create_rng("intervals", matrix)
    for _ in range(4):
        A = MATRICES[matrix](rng)
        problem = make_problem(rng, A, ("l1", "penalty_factor", "intercept"))
        lower, upper = np.sort(rng.choice([-2, -0.3, -0.1, 0, 0.1, 0.3, 2], (2, A.shape[1])), axis=0).tolist()
        problem = Problem(A, problem.y, problem.options | {"lower": lower, "upper": upper})
        problem.assert_optimal(problem.solve_dense(db))


@run_on_both_devices
def test_a_repeated_column_with_a_smaller_factor_is_used_up_to_its_bound(db):
    db.run_sql("CREATE TABLE data (g, a, b, y) AS VALUES (1, 1, 1, 5), (1, -1, -1, -5)")
    for group_by in ("NULL", "'g'"):
        rows = db.fetch_rows(f"""
            SELECT coefficient FROM gpu_lasso('data', x => '{{a,b}}', penalty_factor => '{{1,0}}',
                                              upper => '{{infinity,3}}', group_by => {group_by})""")
        np.testing.assert_allclose(np.ravel(rows), [0, 1, 3], atol=1e-14)
    assert db.notices == []


def test_unpenalized_terms_of_low_rank_stay_finite(db):
    """Rounding noise must not start a step along a direction that changes neither the fit nor the penalty."""
    for seed in range(60):
        rng = create_rng("low rank", seed)
        A = rng.integers(-3, 4, (12, 3)).astype(float) @ rng.integers(-2, 3, (3, 40))
        problem = make_problem(rng, A, ("l1", "penalty_factor", "positive"))
        fit = problem.solve_dense(db)
        assert fit.optimality < 1e-10 and np.abs(fit.x).max() < 1e6
