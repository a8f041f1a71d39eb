"""SciPy's and scikit-learn's solvers, from matrices in memory."""

from importlib.util import find_spec

import numpy as np
from scipy import optimize

from data.problems import GROUP_ROWS, GROUP_TERMS, SPARSE_TOLERANCE
from references import time_function


def get_fit_reference(problem):
    """The name of the problem's reference implementation, or None if it is not installed."""
    if problem.lasso:
        return "sklearn" if find_spec("sklearn") else None
    return "scipy"


def solve_fit(problem, l1):
    """Returns the time in ms, and the coefficients with the intercept."""
    matrix, response = problem.generate_all_rows()
    if problem.lasso:
        from sklearn.linear_model import Lasso

        matrix = matrix.tocsc()
        # scikit-learn treats duplicate entries as separate ones, and then does not converge.
        matrix.sum_duplicates()
        elapsed, model = time_function(Lasso(l1, tol=SPARSE_TOLERANCE).fit, matrix, response)
        return elapsed, (model.coef_, model.intercept_)
    solver = {"sparse": _solve_lbfgsb, "groups": _solve_groups}.get(problem.form, _solve_nnls)
    elapsed, coefficients = time_function(solver, matrix, response)
    return elapsed, (coefficients, 0)


def solve_logistic(problem, solver, l1, l2):
    """Like solve_fit(), with one of the penalties."""
    from sklearn.linear_model import LogisticRegression

    matrix, response = problem.generate_all_rows()
    if problem.form == "sparse":
        matrix.sum_duplicates()
    tolerance = 1e-6 if solver == "liblinear" else 1e-8
    model = LogisticRegression(
        C=1 / (problem.row_count * (l1 + l2)), solver=solver, tol=tolerance, max_iter=1000
    )
    if l1:  # version 1.8 replaced `penalty` by `l1_ratio`
        model.set_params(
            **{"penalty": "l1"} if model.get_params().get("penalty") == "l2" else {"l1_ratio": 1}
        )
    elapsed, _ = time_function(model.fit, matrix, response)
    return elapsed, (model.coef_[0], model.intercept_[0])


def solve_targets(basis, targets):
    """Returns the time in ms of a loop over the rows of `targets`, and their coefficients."""
    matrix = np.ascontiguousarray(basis.T)
    return time_function(lambda: np.array([_solve_nnls(matrix, target) for target in targets]))


def _solve_nnls(matrix, response):
    return optimize.nnls(matrix, response)[0]


def _solve_groups(matrix, response):
    blocks = matrix.data.reshape(-1, GROUP_ROWS, GROUP_TERMS)
    return np.concatenate(list(map(_solve_nnls, blocks, response.reshape(-1, GROUP_ROWS))))


def _solve_lbfgsb(matrix, response):
    def compute_objective(coefficients):
        residual = matrix @ coefficients - response
        return residual @ residual / 2, matrix.T @ residual

    # As for gpugraph, the gradient must fall to the tolerance times its value at zero.
    stopping_criteria = {"ftol": 0, "gtol": SPARSE_TOLERANCE * np.abs(matrix.T @ response).max()}
    start, bounds = np.zeros(matrix.shape[1]), optimize.Bounds(0, np.inf)
    return optimize.minimize(
        compute_objective, start, method="L-BFGS-B", jac=True, bounds=bounds, options=stopping_criteria
    ).x
