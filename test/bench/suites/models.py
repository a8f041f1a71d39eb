"""Logistic fits against scikit-learn, and many targets on one basis against a loop over SciPy's solver.

A speedup is the reference's time over the call's. `excess` is the call's objective minus the reference's.
"""

from importlib.util import find_spec

import numpy as np
from scipy import special

from checksums import MISMATCH
from data.fit_tables import VectorTable, list_problem_tables
from data.problems import LogisticProblem, multiply_vector
from harness import select_names
from processes import run_in_child, run_in_parallel
from references.fits import solve_logistic, solve_targets
from suites.fits import fetch_fit
from timing import time_call

CASES = ["logistic_l2", "logistic_l1", "logistic_sparse", "targets"]
MAX_VIOLATION = 1e-9
MAX_REFERENCE_TARGETS = 100_000  # the time of SciPy's loop is extrapolated from these


def _define_logistic_cases(scale):
    """Each case's problem, penalties and reference solver."""
    dense = LogisticProblem("columns", max(400, round(2_000_000 * scale)), 50)
    sparse = LogisticProblem("sparse", round(1_000_000 * scale), round(100_000 * scale))
    return {
        "logistic_l2": (dense, 0, 1e-4, "lbfgs"),
        "logistic_l1": (dense, 1e-3, 0, "liblinear"),
        "logistic_sparse": (sparse, 2 / sparse.row_count, 0, "liblinear"),
    }


def _list_case_tables(name, scale):
    if name == "targets":
        return [
            VectorTable("basis", VectorTable.VECTOR_COUNT),
            VectorTable("targets", round(1_000_000 * scale)),
        ]
    return list_problem_tables(_define_logistic_cases(scale)[name][0])


def list_tables(options):
    return [
        table
        for name in select_names(CASES, options.cases)
        for table in _list_case_tables(name, options.scale)
    ]


def run_suite(harness):
    for name in select_names(CASES, harness.options.cases):
        tables = _list_case_tables(name, harness.options.scale)
        with harness.report.catch_errors({"suite": "models", "case": name}):
            harness.prepare_tables(tables)
            (_run_targets if name == "targets" else _run_logistic)(harness, name, tables)


def _sum_batch(problem, batch, coefficients, intercept):
    """The gradient of the summed log loss, then its derivative in the intercept, then that loss."""
    _, matrix, response = problem.generate_batch(batch)
    predictor = multiply_vector(matrix, coefficients) + intercept
    errors = special.expit(predictor) - response
    loss = np.logaddexp(0, (1 - 2 * response) * predictor).sum()
    return np.append(multiply_vector(matrix.T, errors), [errors.sum(), loss])


def _evaluate_logistic_fit(problem, l1, l2, coefficients, intercept):
    """The objective, and the largest violation of the optimality conditions."""
    jobs = [(problem, batch, coefficients, intercept) for batch in range(problem.batch_count)]
    means = sum(run_in_parallel(_sum_batch, jobs)) / problem.row_count
    gradient = means[:-2] + l2 * coefficients + l1 * np.sign(coefficients)
    violations = np.abs(gradient) - l1 * (coefficients == 0)
    objective = means[-1] + l1 * np.abs(coefficients).sum() + l2 / 2 * (coefficients**2).sum()
    return {"objective": float(objective), "kkt": float(max(violations.max(), abs(means[-2])))}


def _run_logistic(harness, name, tables):
    problem, l1, l2, solver = _define_logistic_cases(harness.options.scale)[name]
    function = "logistic_sparse" if problem.form == "sparse" else "logistic"
    labels, reference = {"suite": "models", "case": name, "function": function}, None
    if find_spec("sklearn") and harness.should_run_reference(
        "sklearn", problem.row_count * problem.entries_per_row
    ):
        with harness.report.catch_errors(labels | {"implementation": solver}):
            elapsed, fit = run_in_child(harness.options.timeout, solve_logistic, problem, solver, l1, l2)
            reference = {"query_ms": elapsed} | _evaluate_logistic_fit(problem, l1, l2, *fit)
            harness.report.add_measurement(labels | {"implementation": solver}, **reference)

    inputs = ", ".join(f"'{table.name}'" for table in tables)
    call = f"gpu_{function}({inputs}, l1 => {l1!r}, l2 => {l2!r})"
    names = "max(col_id)" if problem.form == "sparse" else "count(term), count(grp)"
    query = (
        f"SELECT {names}, max(coefficient), max(log_loss), max(optimality), bool_and(converged) FROM {call}"
    )
    for device in harness.select_devices("auto"):
        with time_call(harness, device, query) as (session, metrics):
            converged, *fit = fetch_fit(session, problem, call)
        metrics |= _evaluate_logistic_fit(problem, l1, l2, *fit)
        if reference:
            metrics["speedup"] = reference["query_ms"] / metrics["query_ms"]
            metrics["excess"] = metrics["objective"] - reference["objective"]
        is_correct = converged and metrics["kkt"] <= MAX_VIOLATION and metrics.get("excess", 0) <= 1e-13
        check = "ok(kkt)" if is_correct else f"{MISMATCH}(converged={converged})"
        harness.report.add_measurement(labels | {"implementation": device}, **metrics, check=check)


def _run_targets(harness, name, tables):
    basis_table, target_table = tables
    labels, reference_ms = {"suite": "models", "case": name, "function": "nnls_multi"}, None
    basis = basis_table.generate_rows(0)[1]
    if harness.should_run_reference("scipy", target_table.row_count * VectorTable.LENGTH):
        batch_count = min(target_table.batch_count, MAX_REFERENCE_TARGETS // VectorTable.ROWS_PER_BATCH)
        targets = np.vstack([target_table.generate_rows(batch)[1] for batch in range(batch_count)])
        elapsed, _ = run_in_child(harness.options.timeout, solve_targets, basis, targets)
        reference_ms = elapsed * target_table.row_count / len(targets)
        harness.report.add_measurement(labels | {"implementation": "scipy"}, query_ms=reference_ms)

    ids, last_targets = target_table.generate_rows(target_table.batch_count - 1)
    _, expected = solve_targets(basis, last_targets)
    call = f"gpu_nnls_multi('{basis_table.name}', '{target_table.name}')"
    query = f"SELECT max(id), max(coefficients[1]), max(residual_norm), bool_and(converged) FROM {call}"
    for device in harness.select_devices("auto"):
        with time_call(harness, device, query) as (session, metrics):
            result = session.fetch_row(f"""
                SELECT array_agg(coefficients ORDER BY id) FILTER (WHERE id >= {ids[0]}) AS coefficients,
                       count(*) FILTER (WHERE converged) AS converged_count FROM {call}""")
        error = float(np.abs(result["coefficients"] - expected).max())
        is_correct = error <= MAX_VIOLATION and result["converged_count"] == target_table.row_count
        harness.report.add_measurement(
            labels | {"implementation": device},
            **metrics,
            speedup=reference_ms and reference_ms / metrics["query_ms"],
            check="ok(scipy)" if is_correct else f"{MISMATCH}(error={error})",
        )
