"""Dense, grouped and sparse fits. `tall_tenth` and `tall` show whether memory grows with the row count."""

import numpy as np

from checksums import MISMATCH
from data.fit_tables import list_problem_tables
from data.problems import GROUP_TERMS, SPARSE_TOLERANCE, define_problems
from harness import select_names
from optimality import compute_l1_max, compute_violations
from processes import run_in_child
from references.fits import get_fit_reference, solve_fit
from timing import time_call

CASES = list(define_problems(1))
DENSE_VIOLATION, SPARSE_VIOLATION = 1e-11, 1.1 * SPARSE_TOLERANCE


def _select_problems(options):
    return {name: define_problems(options.scale)[name] for name in select_names(CASES, options.cases)}


def list_tables(options):
    return [table for problem in _select_problems(options).values() for table in list_problem_tables(problem)]


def run_suite(harness):
    for name, problem in _select_problems(harness.options).items():
        l1 = compute_l1_max(problem) / 100 if problem.lasso else 0
        labels = {"suite": "fits", "case": name, "function": _get_function_name(problem)}
        reference = get_fit_reference(problem)
        if reference and harness.should_run_reference(reference, problem.row_count * problem.entries_per_row):
            with harness.report.catch_errors(labels | {"implementation": reference}):
                elapsed, fit = run_in_child(harness.options.timeout, solve_fit, problem, l1)
                harness.report.add_measurement(
                    labels | {"implementation": reference},
                    query_ms=elapsed,
                    **compute_violations(problem, l1, *fit),
                )
        for device in harness.select_devices("auto"):
            with harness.report.catch_errors(labels | {"implementation": device}):
                harness.report.add_measurement(
                    labels | {"implementation": device}, **_measure_fit(harness, problem, l1, device)
                )


def _measure_fit(harness, problem, l1, device):
    harness.prepare_tables(list_problem_tables(problem))
    call = _format_call(problem, l1)
    names = "max(col_id)" if problem.form == "sparse" else "count(term), count(grp)"
    query = f"SELECT {names}, max(coefficient), max(residual_norm), max(optimality), bool_and(converged)"
    with time_call(harness, device, f"{query} FROM {call}") as (session, metrics):
        converged, *fit = fetch_fit(session, problem, call)
    metrics |= compute_violations(problem, l1, *fit)
    is_correct = converged and metrics["kkt"] <= (
        SPARSE_VIOLATION if problem.form == "sparse" else DENSE_VIOLATION
    )
    return metrics | {"check": "ok(kkt)" if is_correct else f"{MISMATCH}(converged={converged})"}


def _get_function_name(problem):
    return ("lasso" if problem.lasso else "nnls") + ("_sparse" if problem.form == "sparse" else "")


def _format_call(problem, l1):
    arguments = [f"'{table.name}'" for table in list_problem_tables(problem)]
    if problem.form == "groups":
        arguments.append("group_by => 'g'")
    if problem.form == "sparse":
        arguments.append(f"tolerance => {SPARSE_TOLERANCE}")
    if problem.lasso:
        arguments.append(f"l1 => {l1!r}")
    return f"gpu_{_get_function_name(problem)}({', '.join(arguments)})"


def fetch_fit(session, problem, call):
    """Whether the fit converged, its coefficients and its intercept."""
    # Terms are x1 or x[1], and so on; the intercept goes last.
    number = f"coalesce(substring(term, '[0-9]+')::int, {problem.term_count + 1})"
    position = f"coalesce(grp::int, 0) * {GROUP_TERMS} + {number} - 1"
    if problem.form == "sparse":
        position = f"coalesce(col_id, {problem.term_count})"
    result = session.fetch_row(f"""
        SELECT array_agg({position}) AS positions, array_agg(coefficient) AS coefficients,
               bool_and(converged) AS converged FROM {call}""")
    coefficients = np.zeros(problem.term_count + 1)
    coefficients[result["positions"]] = result["coefficients"]
    return result["converged"], coefficients[:-1], coefficients[-1]
