"""gpu_logistic."""

import numpy as np
import pytest
import statsmodels.api as sm

from support.fit_checks import read_fit
from support.fit_problems import MATRICES, make_ill_conditioned_generator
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

OVERLAPPING_MATRICES = {
    "sampled": lambda rng: rng.normal(size=(5200, 3)),
    "tall": MATRICES["tall"],
    "badly_scaled": lambda rng: rng.normal(size=(300, 10)) * np.geomspace(1e-6, 1e6, 10),
    "condition_1e5": lambda rng: np.vstack([make_ill_conditioned_generator(1e5)(rng)] * 4),
    "rank_deficient": lambda rng: np.vstack([MATRICES["rank_deficient"](rng)] * 8),
}


def make_tall_problem(name, features=("intercept",)):
    rng = create_rng(name)
    return make_logistic_problem(rng, rng.normal(size=(600, 5)), features)


@run_with_both_algorithms
@pytest.mark.parametrize("name", OVERLAPPING_MATRICES)
def test_optimality(db, name):
    for features in LOGISTIC_FEATURES:
        rng = create_rng("logistic", name, features)
        problem = make_logistic_problem(rng, OVERLAPPING_MATRICES[name](rng), features)
        problem.assert_optimal(problem.solve_dense(db))
    assert all("aliased" in message for message in list_fit_messages(db))
    assert bool(list_fit_messages(db)) == (name == "rank_deficient")


@run_on_both_devices
@pytest.mark.parametrize("shape", [(20, 40), (40, 300)], ids=str)
@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_more_terms_than_rows(db, shape, penalty):
    rng = create_rng("wide logistic", shape)
    problem = make_logistic_problem(rng, rng.normal(size=shape), ("intercept", "weights", penalty))
    problem.assert_optimal(problem.solve_dense(db))


@run_on_both_devices
def test_coefficients_match_statsmodels_and_scikit_learn(db):
    problem = make_tall_problem("references", ("intercept", "weights"))
    fit = problem.solve_dense(db)
    model = sm.GLM(problem.y, sm.add_constant(problem.A), sm.families.Binomial(), freq_weights=problem.w)
    np.testing.assert_allclose([fit.intercept, *fit.x], model.fit(tol=1e-13).params, rtol=1e-9)
    for options in [{"l1": 0.02}, {"l2": 0.1, "intercept": False}, {"l1": 0.01, "l2": 0.03}]:
        penalized = LogisticProblem(problem.A, problem.y, options, problem.weights)
        fit, (x, intercept) = penalized.solve_dense(db), fit_with_scikit_learn(penalized)
        np.testing.assert_allclose([*fit.x, fit.intercept], [*x, intercept], atol=1e-7)


@run_on_both_devices
def test_diabetes_in_its_own_units(db, public_data):
    table = np.genfromtxt(public_data / "fits/diabetes.csv", delimiter=",", names=True)
    A = np.column_stack([table[name] for name in table.dtype.names if name != "y"])
    problem = LogisticProblem(A, 1.0 * (table["y"] > 150))
    expected = sm.Logit(problem.y, sm.add_constant(A)).fit(disp=False, tol=1e-12).params
    for fit in problem.solve_dense(db), problem.solve_sparse(db):
        np.testing.assert_allclose([fit.intercept, *fit.x], expected, rtol=1e-6)


@run_on_both_devices
def test_offsets_outliers_and_rare_events(db):
    base = make_tall_problem("offsets")
    A = np.round(1000 * base.A)
    expected = LogisticProblem(A, base.y).solve_dense(db)
    np.testing.assert_allclose(LogisticProblem(A + 1.7e15, base.y).solve_dense(db).x, expected.x, rtol=1e-9)

    # A distant row on its own side of the boundary has no effect, and is not separation.
    outlier = 1e8 * np.sign(expected.x) * np.eye(5)[0] * 1000
    fit = LogisticProblem(np.vstack([A, outlier]), np.append(base.y, 1)).solve_dense(db)
    np.testing.assert_allclose(fit.x, expected.x, rtol=1e-8)
    problem = LogisticProblem(np.vstack([A, outlier]), np.append(base.y, 0))
    problem.assert_optimal(problem.solve_dense(db))

    problem = LogisticProblem(A, base.y, weights=np.where(base.y == 1, 1e-9, 1))
    problem.assert_optimal(problem.solve_dense(db))
    assert not list_fit_messages(db)


@run_with_both_algorithms
def test_separable_data(db):
    base = make_tall_problem("separable")
    y, is_rare = base.y, (np.arange(len(base.y)) % 50 == 0) & (base.y == 1)
    noise = create_rng("separable noise").normal(size=len(y))
    for columns in [[is_rare], [noise + 2 * y - 1, noise], [noise + is_rare, noise], [~is_rare]]:
        A = np.column_stack([base.A, *columns])
        problem = LogisticProblem(A, y)
        assert_separable(db, problem, problem.solve_dense(db))
        for options in {"l2": 1e-9}, {"l1": 1e-7}:
            problem = LogisticProblem(A, y, options)
            problem.assert_optimal(problem.solve_dense(db))

    problem = LogisticProblem(np.column_stack([base.A, -1.0 * is_rare]), y, {"positive": True})
    problem.assert_optimal(problem.solve_dense(db))
    problem = LogisticProblem(base.A, 0 * y, {"l2": 1})
    fit = problem.solve_dense(db)
    assert_separable(db, problem, fit)
    assert fit.residual_norm < 1e-9


@run_with_both_algorithms
@pytest.mark.parametrize(
    "options", [{}, {"l1": 0.01, "l2": 0.02, "positive": True}], ids=["plain", "penalized"]
)
def test_each_group_equals_its_own_fit(db, options):
    rng = create_rng("logistic groups")
    problems = {}
    for group, row_count in enumerate([80, 700, 150]):
        base = make_logistic_problem(rng, rng.normal(size=(row_count, 3)) + 10 * group, ("weights",))
        problems[f"g{group}"] = LogisticProblem(base.A, base.y, options, base.weights * 100**group)
    rows = [[group, *row] for group, problem in problems.items() for row in problem.list_rows()]
    rows += [["constant", 1, 1, 2, 3, 1], ["constant", 1, 2, 2, 1, 1], ["weightless", 0, 1, 2, 3, 0]]
    problem = problems["g0"]
    db.load_table(
        "data", f"g text, {problem.format_columns()}", [rows[i] for i in rng.permutation(len(rows))]
    )
    result = db.call_function(problem.format_dense_call(group_by="g"))
    assert {row[5] for row in result} == {*problems, "constant"}
    for group, problem in problems.items():
        problem.assert_optimal(read_fit([row for row in result if row[5] == group], problem.terms))
    assert db.get_messages("WARNING") == [
        'gpu_logistic did not converge: the data is separable in group "constant"'
    ]


@run_on_both_devices
@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_groups_with_more_terms_than_rows(db, penalty):
    rng = create_rng("wide groups")
    both = make_logistic_problem(rng, rng.normal(size=(50, 300)), ("intercept", penalty))
    rows = [[i % 2, *row] for i, row in enumerate(both.list_rows())]
    db.load_table("data", f"g int, {both.format_columns()}", rows)
    result = db.call_function(both.format_dense_call(group_by="g"))
    for group in 0, 1:
        fit = read_fit([row for row in result if row[5] == str(group)], both.terms)
        LogisticProblem(both.A[group::2], both.y[group::2], both.options).assert_optimal(fit)


@run_on_both_devices
@pytest.mark.parametrize("category_count, l2", [(4, 0), (200, 0.001)])
def test_categories_and_a_boolean_y(db, category_count, l2):
    rng = create_rng("logistic categories", category_count)
    codes, ages = np.arange(1000) % category_count, rng.normal(size=1000)
    base = make_logistic_problem(rng, np.column_stack([ages, np.eye(category_count)[codes][:, 1:]]))
    rows = [(f"r{code:03}", age, bool(y)) for code, age, y in zip(codes, ages.tolist(), base.y)]
    db.load_table("data", "region text, age float8, churned boolean", [*rows, ("r000", 1, None)])
    terms = ["age", *(f"region=r{code:03}" for code in range(1, category_count))]
    result = db.call_function(f"gpu_logistic('data', 'churned', '{{age, region}}', l2 => {l2})")
    LogisticProblem(base.A, base.y, {"l2": l2}).assert_optimal(read_fit(result, terms))
    assert list_fit_messages(db) == ["1 row with a NULL was skipped"]


@run_on_both_devices
def test_invalid_y_and_the_memory_limit(db):
    error = db.assert_sqlstate("SELECT * FROM gpu_logistic('VALUES (1, 1), (2, 2)', 'column1')", "22023")
    assert "y contains 2, but a logistic fit needs a boolean, or 0 and 1" in str(error)
    db.apply_settings({"gpugraph.memory_limit": "32MB", "gpugraph.device": "cpu"})
    data = "SELECT i % 2 AS y, array_fill(i, ARRAY[100]) AS v FROM generate_series(1, 100000) AS i"
    db.assert_sqlstate(f"SELECT * FROM gpu_logistic('{data}')", "53200")
