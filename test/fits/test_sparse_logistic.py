"""gpu_logistic_sparse."""

import numpy as np
import pytest
from scipy import sparse

from support.fit_checks import read_fit
from support.fit_problems import generate_skewed_sparse
from support.logistic_checks import (
    LOGISTIC_FEATURES,
    LogisticProblem,
    assert_separable,
    fit_with_scikit_learn,
    list_fit_messages,
    make_logistic_problem,
)
from support.modes import run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng


def make_overlapping_problem(name, features=("intercept",)):
    rng = create_rng(name, features)
    return make_logistic_problem(rng, generate_skewed_sparse(rng, 1500, 60, entries_per_column=80), features)


@run_with_both_algorithms
@pytest.mark.parametrize("features", LOGISTIC_FEATURES, ids="+".join)
def test_optimality(db, features):
    problem = make_overlapping_problem("optimality", features)
    problem.assert_optimal(problem.solve_sparse(db))
    assert not list_fit_messages(db)


@run_on_both_devices
@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_more_columns_than_rows(db, penalty):
    rng = create_rng("wide logistic")
    problem = make_logistic_problem(rng, generate_skewed_sparse(rng, 400, 1200), ("intercept", penalty))
    problem.assert_optimal(problem.solve_sparse(db))


@run_on_both_devices
@pytest.mark.parametrize("options", [{"l2": 1e-3}, {"l1": 1e-3, "l2": 2e-3}], ids=str)
def test_coefficients_match_scikit_learn(db, options):
    rng = create_rng("scikit-learn")
    A = sparse.random(600, 30, density=0.2, random_state=rng, format="csr")
    base = make_logistic_problem(rng, A, ("weights",))
    problem = LogisticProblem(A.toarray(), base.y, options, base.weights)
    fit, (x, intercept) = problem.solve_sparse(db), fit_with_scikit_learn(problem)
    np.testing.assert_allclose([*fit.x, fit.intercept], [*x, intercept], atol=1e-6)


@run_on_both_devices
def test_boolean_y_with_nulls_and_text_keys(db):
    problem = make_overlapping_problem("boolean")
    problem.load_sparse(db)
    problem = LogisticProblem(problem.A[10:], problem.y[10:])
    rows = db.call_function("""gpu_logistic_sparse(
        $$SELECT row_id, 'c' || col_id AS col_id, value FROM matrix$$,
        'SELECT row_id, CASE WHEN row_id >= 10 THEN value = 1 END AS value FROM response', NULL::text)""")
    problem.assert_optimal(read_fit(rows, [f"c{j}" for j in range(60)], intercept_term=None))
    assert list_fit_messages(db) == ["10 rows with a NULL were skipped"]


@run_on_both_devices
def test_separable_data(db):
    base = make_overlapping_problem("separable")
    A, y, is_rare = base.A, base.y, (np.arange(len(base.y)) % 50 == 0) & (base.y == 1)
    noise = create_rng("separable noise").normal(size=len(y))
    appended_columns = {
        "one column": [is_rare],
        "every row": [noise + 2 * y - 1, noise],
        "some rows, by a difference": [noise + is_rare, noise],
        "some rows, against the intercept": [~is_rare],
    }
    for columns in appended_columns.values():
        separable = sparse.hstack([A, np.column_stack(columns).astype(float)]).tocsr()
        problem = LogisticProblem(separable, y)
        assert_separable(db, problem, problem.solve_sparse(db))
        problem = LogisticProblem(separable, y, {"l2": 1e-5})
        problem.assert_optimal(problem.solve_sparse(db))

    problem = LogisticProblem(sparse.hstack([A, -1.0 * is_rare[:, None]]).tocsr(), y, {"positive": True})
    problem.assert_optimal(problem.solve_sparse(db))
    problem = LogisticProblem(A, np.ones(len(y)), {"l2": 1})
    assert_separable(db, problem, problem.solve_sparse(db))


@run_on_both_devices
def test_aliased_columns_and_a_large_offset(db):
    base = make_overlapping_problem("aliased")
    times = create_rng("times").integers(1000, size=(len(base.y), 1))
    expected = LogisticProblem(sparse.hstack([base.A, times]).tocsr(), base.y).solve_sparse(db)
    fit = LogisticProblem(sparse.hstack([base.A, times + 1e15, base.A[:, :1]]).tocsr(), base.y).solve_sparse(
        db
    )
    assert fit.converged and "1 term is aliased" in list_fit_messages(db)[0]
    np.testing.assert_allclose([fit.x[0] + fit.x[-1], *fit.x[1:-1]], expected.x, rtol=1e-6)


@run_on_both_devices
def test_iteration_limit_and_invalid_y(db):
    problem = make_overlapping_problem("limit")
    problem.options["max_iterations"] = 2
    fit = problem.solve_sparse(db)
    problem.assert_consistent(fit)
    assert not fit.converged and db.get_messages("WARNING") == ["gpu_logistic_sparse did not converge"]
    call = "gpu_logistic_sparse('matrix', 'SELECT row_id, 2 * value - 1 AS value FROM response')"
    assert "y contains -1" in str(db.assert_sqlstate(f"SELECT * FROM {call}", "22023"))


@run_on_both_devices
def test_newton_steps_finish_an_ill_conditioned_problem(db):
    rng = create_rng("ill-conditioned logistic")
    A = np.vander(rng.random(500), 9)[:, :-1]
    problem = make_logistic_problem(rng, A, ("intercept", "weights"))
    fit = problem.solve_sparse(db)
    problem.assert_optimal(fit)
    np.testing.assert_allclose(fit.x, problem.solve_dense(db).x, rtol=1e-6)
