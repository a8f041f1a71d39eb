"""gpu_nnls_sparse and gpu_lasso_sparse. Above 1,000 columns the iterative solver runs."""

import numpy as np
import pytest
from scipy import sparse

from support.fit_checks import Problem, read_fit
from support.fit_problems import MATRICES, generate_skewed_sparse, list_subsets, make_problem
from support.modes import run_in_all_modes, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.session import format_named_arguments

ITERATIVE_TOLERANCE = 1e-8
WIDE_COLUMN_COUNT = 1200
FEATURES = [
    penalty + shared
    for penalty in [(), ("l1",), ("l1", "positive")]
    for shared in list_subsets("intercept", "l2")
] + [("weights",), ("weights", "intercept"), ("weights", "l1", "l2", "intercept")]


def make_wide_problem(name, features=(), row_count=4000):
    rng = create_rng(name, features)
    return make_problem(rng, generate_skewed_sparse(rng, row_count, WIDE_COLUMN_COUNT), features)


@run_with_both_algorithms
@pytest.mark.parametrize("features", FEATURES, ids="+".join)
def test_wide_problems(db, features):
    problem = make_wide_problem("wide", features)
    problem.assert_optimal(problem.solve_sparse(db), ITERATIVE_TOLERANCE)
    assert db.get_last_run()["iterations"] > 0


@run_on_both_devices
@pytest.mark.parametrize("features", FEATURES, ids="+".join)
def test_narrow_problems_match_the_dense_functions(db, features):
    rng = create_rng("narrow", features)
    problem = make_problem(
        rng, generate_skewed_sparse(rng, 150, 20, entries_per_column=30).toarray(), features
    )
    fit = problem.solve_sparse(db)
    problem.assert_optimal(fit, ITERATIVE_TOLERANCE)
    np.testing.assert_allclose(fit.x, problem.solve_dense(db).x, atol=1e-6)


@run_on_both_devices
def test_a_narrow_ill_conditioned_problem(db):
    rng = create_rng("narrow and ill-conditioned")
    problem = make_problem(rng, MATRICES["condition_1e6"](rng))
    problem.assert_optimal(problem.solve_sparse(db), ITERATIVE_TOLERANCE)


@run_on_both_devices
@pytest.mark.parametrize("features", [(), ("l1", "intercept")], ids="+".join)
def test_more_columns_than_rows(db, features):
    problem = make_wide_problem("underdetermined", features, row_count=300)
    problem.assert_optimal(problem.solve_sparse(db), ITERATIVE_TOLERANCE)


@run_in_all_modes
def test_duplicate_columns_and_a_dense_column(db):
    rng = create_rng("repeated columns")
    base = generate_skewed_sparse(rng, 4000, WIDE_COLUMN_COUNT)
    problem = make_problem(
        rng, sparse.hstack([base, base[:, :50], np.ones((4000, 1))]).tocsr(), ("intercept",)
    )
    problem.assert_optimal(problem.solve_sparse(db), ITERATIVE_TOLERANCE)


@run_on_both_devices
@pytest.mark.parametrize("unit, options", [(0, {}), (0, {"l1": 1}), (1, {"l1": 1e9, "intercept": False})])
def test_an_all_zero_solution(db, unit, options):
    base = make_wide_problem("zeros")
    problem = Problem(base.A, base.y * unit, options)
    fit = problem.solve_sparse(db)
    problem.assert_optimal(fit)
    assert not fit.x.any()


@run_on_both_devices
def test_tiny_units(db):
    base = make_wide_problem("tiny units")
    problem = Problem(base.A * 1e-21, base.y * 1e-8)
    problem.assert_optimal(problem.solve_sparse(db), ITERATIVE_TOLERANCE)


@run_on_both_devices
def test_text_and_uuid_keys_with_entries_split_in_two(db):
    problem = make_wide_problem("keys")
    problem.load_sparse(db)
    matrix = """SELECT md5(row_id::text)::uuid AS row_id, 'c' || col_id AS col_id, value / 2 AS value
                FROM matrix, generate_series(1, 2)"""
    response = "SELECT md5(row_id::text)::uuid AS row_id, value FROM response"
    rows = db.call_function(f"gpu_nnls_sparse($${matrix}$$, $${response}$$, NULL::text)")
    problem.assert_optimal(read_fit(rows, [f"c{j}" for j in range(WIDE_COLUMN_COUNT)]), ITERATIVE_TOLERANCE)


@run_on_both_devices
@pytest.mark.parametrize("row_count, features", [(6000, ("intercept",)), (500, ("l2",))])
def test_shuffled_and_repeated_entries_on_several_threads(db, row_count, features):
    """One row has every column, and the last rows have none."""
    rng = create_rng("threads", row_count)
    A = generate_skewed_sparse(rng, row_count, WIDE_COLUMN_COUNT, entries_per_column=15)
    rows = [A, rng.random((1, WIDE_COLUMN_COUNT)) / 100, sparse.csr_matrix((9, WIDE_COLUMN_COUNT))]
    problem = make_problem(rng, sparse.vstack(rows).tocsr(), features)
    problem.load_sparse(db)
    matrix = """SELECT row_id, col_id, value / (1 + col_id % 3) AS value
                FROM matrix, generate_series(0, col_id % 3) AS part ORDER BY hashfloat8(value + part)"""
    db.apply_settings({"gpugraph.threads": 3})
    rows = db.call_function(
        f"gpu_nnls_sparse('{matrix}', 'response'{format_named_arguments(problem.options)})"
    )
    problem.assert_optimal(read_fit(rows, range(WIDE_COLUMN_COUNT), None), ITERATIVE_TOLERANCE)


@run_on_both_devices
@pytest.mark.parametrize("row_unit, column_unit", [("1", "1"), ("1", "1.0"), ("1.0", "1")])
def test_numeric_keys_with_and_without_decimals(db, row_unit, column_unit):
    problem = make_wide_problem("keys")
    problem.load_sparse(db)
    row = f"row_id * {row_unit}::numeric AS row_id"
    matrix = f"SELECT {row}, col_id * {column_unit}::numeric AS col_id, value FROM matrix"
    rows = db.call_function(
        f"gpu_nnls_sparse('{matrix}', 'SELECT {row}, value FROM response', key_type => NULL::numeric)"
    )
    problem.assert_optimal(read_fit(rows, list(range(WIDE_COLUMN_COUNT))), ITERATIVE_TOLERANCE)


@run_on_both_devices
@pytest.mark.parametrize("features", [(), ("l1",)], ids="+".join)
def test_the_iteration_limit_warns_and_returns_a_feasible_point(db, features):
    problem = make_wide_problem("short", features)
    problem.options["max_iterations"] = 2
    fit = problem.solve_sparse(db)
    problem.assert_consistent(fit)
    assert not fit.converged and fit.optimality > 1e-10
    assert problem.compute_objective(fit.x) < problem.compute_objective(0 * fit.x)
    assert len(db.get_messages("WARNING")) == 1
