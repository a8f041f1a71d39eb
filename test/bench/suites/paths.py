"""Cross-validated lasso paths and a wide elastic net, against scikit-learn.

The wide cases have their full size from --scale=0.01. Every fit is checked by its optimality conditions, and must
reach scikit-learn's objective value.
"""

from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from checksums import MISMATCH
from data.fit_tables import FitTable
from data.problems import Problem, multiply_vector
from harness import select_names
from processes import CPU_COUNT, run_in_child
from references import time_function
from timing import time_call

CASES = ["path", "elastic_net", "wide_path"]
FOLD_COUNT = 5
ELASTIC_NET_L1 = ELASTIC_NET_L2 = 0.1
MAX_VIOLATION = 1e-10


@dataclass(frozen=True)
class NormalProblem(Problem):
    """Standard normal entries and noise. The first 10 coefficients are 1, and the others 0."""

    def generate_batch(self, batch_index):
        random = np.random.default_rng([self.term_count, batch_index])
        row = np.arange(self.row_count)[batch_index * self.rows_per_batch :][: self.rows_per_batch]
        matrix = random.normal(size=(row.size, self.term_count))
        coefficients = (np.arange(self.term_count) < 10).astype(float)
        return row, matrix, multiply_vector(matrix, coefficients) + random.normal(size=row.size)


class NormalTable(FitTable):
    @property
    def name(self):
        return f"normal_{super().name}"


def _select_tables(options):
    tall = NormalProblem("columns", max(200, round(2_000_000 * options.scale)), 50)
    wide = NormalProblem("array", *((100, 5000) if options.scale >= 0.01 else (20, 200)))
    problems = {name: tall if name == "path" else wide for name in select_names(CASES, options.cases)}
    return {name: NormalTable(problem, problem.form) for name, problem in problems.items()}


def list_tables(options):
    return list(_select_tables(options).values())


def run_suite(harness):
    for name, table in _select_tables(harness.options).items():
        problem, is_path = table.problem, name != "elastic_net"
        labels = {"suite": "paths", "case": name, "function": "lasso_path" if is_path else "lasso"}
        reference_fit = None
        if find_spec("sklearn") and harness.should_run_reference(
            "sklearn", problem.row_count * problem.term_count
        ):
            with harness.report.catch_errors(labels | {"implementation": "sklearn"}):
                elapsed, reference_fit = run_in_child(
                    harness.options.timeout, _solve_reference, problem, is_path
                )
                harness.report.add_measurement(labels | {"implementation": "sklearn"}, query_ms=elapsed)
        for device in harness.select_devices("auto"):
            with harness.report.catch_errors(labels | {"implementation": device}):
                harness.report.add_measurement(
                    labels | {"implementation": device},
                    **_measure_fit(harness, table, is_path, device, reference_fit),
                )


def _solve_reference(problem, is_path):
    """Returns the time in ms, and the chosen l1 with its (intercept, terms...)."""
    from joblib import parallel_backend
    from sklearn.linear_model import ElasticNet, LassoCV

    alpha = ELASTIC_NET_L1 + ELASTIC_NET_L2
    model = (
        LassoCV(cv=FOLD_COUNT, n_jobs=min(FOLD_COUNT, CPU_COUNT))
        if is_path
        else ElasticNet(alpha, l1_ratio=ELASTIC_NET_L1 / alpha)
    )
    with parallel_backend("threading"):
        elapsed, _ = time_function(model.fit, *problem.generate_all_rows())
    return elapsed, (model.alpha_ if is_path else ELASTIC_NET_L1, np.append(model.intercept_, model.coef_))


def _measure_fit(harness, table, is_path, device, reference_fit):
    harness.prepare_tables([table])
    if is_path:
        call = f"gpu_lasso_path('{table.name}', standardize => false, folds => {FOLD_COUNT})"
        columns = "max(l1), max(ordinal), max(cv_error), max(cv_std_error), bool_or(best)"
        rows = call
    else:
        call = f"gpu_lasso('{table.name}', l1 => {ELASTIC_NET_L1}, l2 => {ELASTIC_NET_L2})"
        columns = "max(residual_norm), max(optimality), bool_and(converged)"
        rows = f"(SELECT {ELASTIC_NET_L1}::float8 AS l1, ordinality AS ordinal, * FROM {call} WITH ORDINALITY) AS fit"
    with time_call(harness, device, f"SELECT count(term), max(coefficient), {columns} FROM {call}") as (
        session,
        metrics,
    ):
        fits = session.fetch_rows(
            f"SELECT l1, array_agg(coefficient ORDER BY ordinal) AS x FROM {rows} GROUP BY l1"
        )
    l1_values, coefficients = (np.array([fit[column] for fit in fits]) for column in ("l1", "x"))
    return metrics | _check_fits(
        table.problem, l1_values, coefficients, 0 if is_path else ELASTIC_NET_L2, reference_fit
    )


def _evaluate_fits(problem, l1_values, coefficients, l2):
    """Returns each fit's objective value, and its largest violation of the optimality conditions."""
    squares, gradients = np.zeros(len(coefficients)), np.zeros(coefficients.shape)
    for _, matrix, response in map(problem.generate_batch, range(problem.batch_count)):
        matrix = np.column_stack([np.ones(len(matrix)), matrix])
        residuals = coefficients @ matrix.T - response
        squares += (residuals**2).sum(axis=1) / problem.row_count
        gradients += residuals @ matrix / problem.row_count
    terms, penalties = coefficients[:, 1:], l1_values[:, None]
    term_gradients = gradients[:, 1:] + l2 * terms
    violations = np.where(
        terms == 0, np.abs(term_gradients) - penalties, np.abs(term_gradients + penalties * np.sign(terms))
    )
    objectives = squares / 2 + (penalties * np.abs(terms) + l2 / 2 * terms**2).sum(axis=1)
    return objectives, np.maximum(violations.max(axis=1), np.abs(gradients[:, 0]))


def _check_fits(problem, l1_values, coefficients, l2, reference_fit):
    objectives, violations = _evaluate_fits(problem, l1_values, coefficients, l2)
    metrics = {"kkt": float(violations.max())}
    if reference_fit:
        reference_l1, reference_coefficients = reference_fit
        index = np.argmin(np.abs(l1_values - reference_l1))
        (reference_objective,), _ = _evaluate_fits(
            problem, l1_values[[index]], reference_coefficients[None], l2
        )
        metrics["objective_excess"] = float(objectives[index] / reference_objective - 1)
    is_correct = max(metrics.values()) <= MAX_VIOLATION
    return metrics | {"check": "ok(kkt)" if is_correct else f"{MISMATCH}(kkt)"}
