"""Dense fits with fewer rows than terms."""

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet

from support.fit_checks import Problem, read_fit
from support.fit_problems import make_problem
from support.modes import run_on_both_devices, skip_under_sanitizers
from support.seeds import create_rng
from support.session import FORCE_PARALLEL_SETTINGS

FEATURES = [
    (),
    ("l1", "intercept"),
    ("l1", "l2", "intercept", "weights"),
    ("l1", "penalty_factor", "lower", "upper"),
    ("l1", "l2", "penalty_factor", "lower", "upper", "positive"),
    ("l2", "intercept"),
    ("sum_to_one", "intercept", "upper"),
    ("sum_to_one", "l2", "lower", "upper", "weights"),
]


def generate_dependent(rng):
    """Small integers, with repeated rows, repeated columns and zero columns."""
    base = rng.integers(-2, 3, size=(15, 100)).astype(float)
    return np.tile(np.column_stack([base, base[:, :60], np.zeros((15, 40))]), (2, 1))


MATRICES = {
    "normal": lambda rng: rng.normal(size=(25, 300)),
    "correlated": lambda rng: rng.random((30, 200)) + 5 * rng.random((30, 1)),
    "badly_scaled": lambda rng: rng.normal(size=(12, 150)) * np.geomspace(1e-5, 1e5, 150),
    "dependent": generate_dependent,
    "one_row": lambda rng: rng.normal(size=(1, 130)),
}


def solve_array_form(db, problem, **extra):
    db.load_table("data", "y float8, w float8, x float8[]", zip(problem.y, problem.w, problem.A.tolist()))
    db.notices.clear()
    call = problem.format_dense_call("SELECT *, 1 AS g FROM data", x=["x"], **extra)
    return read_fit(db.call_function(call), [f"x[{j + 1}]" for j in range(problem.A.shape[1])])


@run_on_both_devices
@pytest.mark.parametrize("matrix", MATRICES)
def test_every_kind_of_constraint(db, matrix):
    for features in FEATURES:
        rng = create_rng("wide", matrix, features)
        problem = make_problem(rng, MATRICES[matrix](rng), features)
        print("features:", features)
        problem.assert_optimal(solve_array_form(db, problem))
    problem.assert_optimal(solve_array_form(db, problem, group_by="g"))


@pytest.mark.parametrize("l2", [0, 1e-12, 1e-5, 0.1, 100])
def test_the_elastic_net_is_no_worse_than_scikit_learn(db, l2):
    rng = create_rng("wide elastic net")
    A = rng.normal(size=(40, 600))
    problem = Problem(A, A[:, :8].sum(axis=1) + rng.normal(size=40), {"l1": 0.1, "l2": l2})
    model = ElasticNet(alpha=0.1 + l2, l1_ratio=0.1 / (0.1 + l2), tol=1e-10, max_iter=100_000).fit(
        A, problem.y
    )
    fit = solve_array_form(db, problem)
    problem.assert_optimal(fit)
    problem.assert_no_worse_than(fit, model.coef_, model.intercept_)
    np.testing.assert_allclose(fit.x, model.coef_, atol=1e-6)


@pytest.mark.parametrize("l2", [1e-14, 1])
def test_a_ridge_fit_equals_the_closed_form(db, l2):
    rng = create_rng("ridge")
    A, y = rng.normal(size=(20, 3000)), rng.normal(size=20)
    fit = solve_array_form(db, Problem(A, y, {"l2": l2, "lower": [-np.inf]}))
    assert fit.converged
    np.testing.assert_allclose(fit.x, A.T @ np.linalg.solve(A @ A.T + 20 * l2 * np.eye(20), y), atol=1e-13)


def test_every_term_beyond_the_rank_is_reported_as_aliased(db):
    rng = create_rng("aliased")
    for A, rank in [(rng.normal(size=(10, 500)), 10), (generate_dependent(rng), 15)]:
        problem = Problem(A, rng.normal(size=len(A)), {"lower": [-np.inf]})
        problem.assert_optimal(solve_array_form(db, problem))
        (message,) = db.get_messages("NOTICE")
        assert message.startswith(f"{A.shape[1] - rank} terms are aliased")


@skip_under_sanitizers
@run_on_both_devices
def test_the_maximum_term_count_needs_memory_in_proportion_to_the_data(db):
    """Row i is 1 in term 10,000 * i alone, so each of those coefficients has a closed form."""
    db.run_sql("""
        CREATE TABLE data AS
        SELECT i AS y, array_fill(0, ARRAY[10000 * i - 1]) || 1 || array_fill(0, ARRAY[100000 - 10000 * i]) AS x
        FROM generate_series(1, 10) AS i""")
    db.apply_settings(FORCE_PARALLEL_SETTINGS | {"gpugraph.memory_limit": "96MB"})
    for l2 in (0, 0.1):
        rows = db.fetch_rows(f"""
            SELECT term, coefficient FROM gpu_lasso('data', l1 => 0.75, l2 => {l2}, intercept => false)
            WHERE coefficient <> 0 AND converged""")
        assert dict(rows) == pytest.approx({f"x[{10000 * i}]": (i - 7.5) / (1 + 10 * l2) for i in (8, 9, 10)})
    db.apply_settings({"gpugraph.memory_limit": "12MB"})
    db.assert_sqlstate("SELECT * FROM gpu_lasso('data')", "53200")


def test_many_terms_need_few_rows(db):
    """12,000 terms are allowed in 6,000 rows, so the error must come after those and before the division fails."""
    error = db.assert_sqlstate(
        """SELECT * FROM gpu_nnls($$SELECT 1 / (50000 - i) AS y, (i % 6000)::text AS a, (i % 5999)::text AS b
                                    FROM generate_series(1, 50000) AS i$$, x => '{a,b}')""",
        "54000",
    )
    assert "100000 with at most 10000 rows" in str(error)
    error = db.assert_sqlstate(
        "SELECT * FROM gpu_fit_summary('SELECT 1 AS y, array_fill(1, ARRAY[10001])')", "54000"
    )
    assert "at most 10000 terms" in str(error)
