"""gpu_lasso_path against scikit-learn's path, on folds that the test computes from the rows."""

import numpy as np
import pytest
from sklearn.linear_model import enet_path

from support.fit_checks import INTERCEPT, Problem, make_indicators
from support.fit_paths import assign_folds, fetch_path
from support.modes import run_in_all_modes, run_on_both_devices, skip_under_sanitizers
from support.seeds import create_rng
from support.session import FORCE_PARALLEL_SETTINGS, format_named_arguments


def solve_reference(A, y, w, l1_values, options):
    """Returns a row (intercept, terms...) for each l1. The ridge penalty is a block of added rows."""
    shares, term_count = w / w.sum(), A.shape[1]
    deviations = np.sqrt(shares @ (A - shares @ A) ** 2)
    scales = np.where(deviations > 1e-12, deviations, 1) if options.get("standardize", True) else 1
    x_mean, y_mean = (shares @ A, shares @ y) if options.get("intercept", True) else (np.zeros(term_count), 0)
    matrix = np.vstack(
        [np.sqrt(shares)[:, None] * (A - x_mean) / scales, np.sqrt(options.get("l2", 0)) * np.eye(term_count)]
    )
    response = np.concatenate([np.sqrt(shares) * (y - y_mean), np.zeros(term_count)])
    _, coefficients, _ = enet_path(
        matrix,
        response,
        l1_ratio=1,
        alphas=l1_values / len(response),
        positive=options.get("positive", False),
        tol=1e-13,
        max_iter=100_000,
    )
    coefficients = coefficients.T / scales
    return np.column_stack([y_mean - coefficients @ x_mean, coefficients])


def assert_path_matches_reference(path, A, y, w, options):
    np.testing.assert_allclose(
        path.coefficients, solve_reference(A, y, w, path.l1_values, options), atol=1e-6
    )
    folds = assign_folds(A, y, options.get("folds", 5))
    errors, fold_weights = [], []
    for fold in np.unique(folds):
        held_out = folds == fold
        fits = solve_reference(A[~held_out], y[~held_out], w[~held_out], path.l1_values, options)
        residuals = y[held_out] - fits[:, :1] - fits[:, 1:] @ A[held_out].T
        errors.append(np.average(residuals**2, axis=1, weights=w[held_out]))
        fold_weights.append(w[held_out].sum())
    mean = np.average(errors, axis=0, weights=fold_weights)
    variance = np.average((errors - mean) ** 2, axis=0, weights=fold_weights)
    np.testing.assert_allclose(path.cv_errors, mean, rtol=1e-6)
    np.testing.assert_allclose(path.cv_std_errors, np.sqrt(variance / (len(errors) - 1)), rtol=1e-5)
    assert np.flatnonzero(path.is_best).tolist() == [np.argmin(path.cv_errors.round(10))]


def load_problem(db, rng, row_count, term_count):
    A = (rng.normal(size=(row_count, term_count)) + rng.normal(size=term_count)) * rng.uniform(
        0.2, 5, term_count
    )
    y = 2 + A[:, :4] @ [1, -0.5, 0.3, 0.1] + rng.normal(size=row_count)
    w = rng.uniform(0.2, 3, row_count)
    db.load_table("data", "y float8, w float8, x float8[]", zip(y, w, A.tolist()))
    db.notices.clear()
    return A, y, w


@run_in_all_modes
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"standardize": False, "weights": "w", "folds": 3},
        {"l2": 0.3, "positive": True, "weights": "w", "folds": 10},
        {"intercept": False, "folds": 2, "l1": [0.01, 0.5, 0.1, 0.5]},
    ],
    ids=lambda options: "+".join(options) or "default",
)
def test_tall_paths(db, options):
    A, y, w = load_problem(db, create_rng("path", *options), 400, 8)
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    path = fetch_path(db, f"gpu_lasso_path('data', x => '{{x}}'{format_named_arguments(options)})")
    assert_path_matches_reference(path, A, y, w if "weights" in options else np.ones(len(y)), options)
    assert path.terms == [INTERCEPT] * options.get("intercept", True) + [f"x[{j}]" for j in range(1, 9)]
    assert db.notices == []
    if "l1" in options:
        assert path.l1_values.tolist() == [0.5, 0.1, 0.01]
        return
    np.testing.assert_allclose(path.l1_values, path.l1_values[0] * np.geomspace(1, 1e-3, 100))
    assert not path.coefficients[0, 1:].any()
    smaller = options | {"l1": [float(path.l1_values[0] * (1 - 1e-9))]}
    assert (
        fetch_path(db, f"gpu_lasso_path('data', x => '{{x}}'{format_named_arguments(smaller)})")
        .coefficients[0, 1:]
        .any()
    )


@run_on_both_devices
@pytest.mark.parametrize("l2", [0, 0.2])
def test_wide_paths(db, l2):
    A, y, w = load_problem(db, create_rng("wide path"), 40, 140)
    options = {"l1": np.geomspace(3, 0.1, 8).tolist(), "l2": l2, "weights": "w", "folds": 3}
    path = fetch_path(db, f"gpu_lasso_path('data'{format_named_arguments(options)})")
    assert_path_matches_reference(path, A, y, w, options)
    assert db.notices == []


@run_on_both_devices
def test_streamed_batches_in_any_row_order(db):
    """Enough rows for several updates of the folds' factors. The offset would defeat normal equations."""
    db.run_sql("""
        CREATE TABLE data AS SELECT a + 1e9 AS a, b, 2 * a - b + sin(i::float8 * i) AS y
        FROM generate_series(1, 300000) AS i, LATERAL (SELECT sin(i), cos(3 * i)) AS terms (a, b)""")
    path = fetch_path(db, "gpu_lasso_path('data', l1 => '{0.1,0}')")
    reordered = fetch_path(db, "gpu_lasso_path('TABLE data ORDER BY b', l1 => '{0.1,0}')")
    np.testing.assert_allclose(reordered.cv_errors, path.cv_errors, rtol=1e-10)
    np.testing.assert_allclose(reordered.cv_std_errors, path.cv_std_errors, rtol=1e-7)
    np.testing.assert_allclose(path.coefficients[1, 1:], [2, -1], atol=0.01)
    assert path.cv_errors[1] == pytest.approx(0.5, abs=0.01)


@run_in_all_modes
def test_categories_a_constant_and_a_category_of_one_fold(db):
    rng = create_rng("path categories")
    labels = np.array(["rare", *rng.choice(["a", "b", "c"], 199)])
    A = np.column_stack(
        [make_indicators(labels, ["b", "c", "rare"]), rng.normal(size=200), np.full(200, 0.1)]
    )
    y = A[:, :4] @ [1, -2, 3, 0.5] + rng.normal(size=200)
    db.load_table("data", "c text, a float8, k float8, y float8", zip(labels.tolist(), A[:, 3], A[:, 4], y))
    path = fetch_path(db, "gpu_lasso_path('data', x => '{c,a,k}')")
    assert path.terms == [INTERCEPT, "c=b", "c=c", "c=rare", "a", "k"]
    assert_path_matches_reference(path, A, y, np.ones(200), {})


@run_on_both_devices
def test_without_folds_each_fit_equals_gpu_lasso(db):
    A, y, _ = load_problem(db, create_rng("no folds"), 60, 6)
    call = (
        "gpu_lasso_path('data', x => '{x}', l1 => '{1,0.1,0}', l2 => 0.1, standardize => false, folds => 0)"
    )
    path = fetch_path(db, call)
    for l1, coefficients in zip(path.l1_values.tolist(), path.coefficients):
        fit = Problem(A, y, {"l1": l1, "l2": 0.1}).solve_dense(db)
        np.testing.assert_allclose(coefficients, [fit.intercept, *fit.x], atol=1e-12)
    assert {*path.cv_errors, *path.cv_std_errors, *path.is_best} == {None}


@run_on_both_devices
def test_empty_folds_are_reported_and_not_used(db):
    A, y, _ = load_problem(db, create_rng("empty folds"), 30, 4)
    options = {"l1": [0.5, 0.05], "folds": 100}
    path = fetch_path(db, f"gpu_lasso_path('data', x => '{{x}}'{format_named_arguments(options)})")
    assert_path_matches_reference(path, A, y, np.ones(30), options)
    assert db.get_messages("NOTICE") == [f"only {len(set(assign_folds(A, y, 100)))} of 100 folds have rows"]


def test_a_constant_response_has_one_fit(db):
    path = fetch_path(db, "gpu_lasso_path('SELECT i AS a, 7 AS y FROM generate_series(1, 50) AS i')")
    assert (path.l1_values.tolist(), path.coefficients.tolist(), path.cv_errors.tolist()) == (
        [0],
        [[7, 0]],
        [0],
    )


@run_on_both_devices
def test_public_data(db, public_data):
    """The diabetes data of Efron et al., whose lasso path drops a term and takes it up again."""
    text = (public_data / "fits" / "diabetes.csv").read_text()
    header, *rows = (line.split(",") for line in text.splitlines())
    db.load_csv(
        "data", ", ".join(f"{name} {'text' if name == 'sex' else 'numeric'}" for name in header), text
    )
    values = np.array(rows, float)
    values[:, header.index("sex")] -= 1
    path = fetch_path(db, f"gpu_lasso_path('data'{format_named_arguments({'x': header[1:]})})")
    assert_path_matches_reference(path, values[:, 1:], values[:, 0], np.ones(len(rows)), {})
    assert np.count_nonzero(np.diff(path.coefficients[:, path.terms.index("s3")] != 0)) == 3


@skip_under_sanitizers
def test_memory_follows_the_folds_and_not_the_rows(db):
    db.apply_settings({"gpugraph.memory_limit": "48MB"})
    rows = "SELECT i % 11 AS y, array_fill(i, ARRAY[{}]) AS x FROM generate_series(1, {}) AS i"
    assert db.fetch_value(f"SELECT count(*) FROM gpu_lasso_path('{rows.format(20, 400_000)}')") == 2100
    db.assert_sqlstate(f"SELECT * FROM gpu_lasso_path('{rows.format(300, 400)}', folds => 100)", "53200")
