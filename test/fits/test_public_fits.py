"""Public fitting problems with reference results, read from GPUGRAPH_DATA/fits."""

import csv
import json

import numpy as np
import pytest
from scipy.io import mmread
from sklearn.linear_model import Lasso

from support.fit_checks import Problem
from support.modes import run_on_both_devices, run_with_both_algorithms

# NIST's certified values for the unconstrained fit, the intercept first.
LONGLEY = [
    -3482258.63459582,
    15.0618722713733,
    -0.0358191792925910,
    -2.02022980381683,
    -1.03322686717359,
    -0.0511041056535807,
    1829.15146461355,
]
REGRESSIONS = {
    "diabetes": ("y", lambda name: name != "y"),
    "longley": ("TOTEMP", lambda name: name not in ("Obs", "TOTEMP")),
    "mmm_weekly": ("sales", lambda name: name.startswith("mdsp_")),
}


@pytest.fixture
def fits(public_data):
    return public_data / "fits"


@pytest.fixture
def references(fits):
    return json.loads((fits / "reference_nnls.json").read_text())


def read_columns(path, delimiter=","):
    header, *rows = csv.reader(path.read_text().splitlines(), delimiter=delimiter)
    return dict(zip(header, zip(*rows)))


def build_matrix(columns, is_term):
    return np.array([values for name, values in columns.items() if is_term(name)], float).T


def read_regression(fits, name, **options):
    response, is_term = REGRESSIONS[name]
    columns = read_columns(fits / f"{name}.csv")
    return Problem(
        build_matrix(columns, is_term), np.array(columns[response], float), {"intercept": True} | options
    )


def assert_matches_reference(problem, fit, reference):
    problem.assert_optimal(fit)
    assert fit.residual_norm == pytest.approx(reference["residual_norm"], rel=1e-10)
    assert fit.intercept == pytest.approx(reference["intercept"], rel=1e-8)
    error = problem.column_norms * (fit.x - reference["coef"])
    assert np.linalg.norm(error) <= 1e-8 * problem.compute_norm(problem.y)


@run_with_both_algorithms
@pytest.mark.parametrize("name", REGRESSIONS)
def test_regressions(db, fits, references, name):
    problem = read_regression(fits, name)
    assert_matches_reference(problem, problem.solve_dense(db), references[name])


@run_with_both_algorithms
@pytest.mark.parametrize("name", ["well1033", "illc1033"])
def test_harwell_boeing(db, fits, references, name):
    problem = Problem(
        mmread(str(fits / f"{name}.mtx")).toarray(), mmread(str(fits / f"{name}_rhs1.mtx")).ravel()
    )
    assert_matches_reference(problem, problem.solve_sparse(db), references[name])
    assert_matches_reference(problem, problem.solve_dense(db), references[name])


@run_on_both_devices
def test_xray_spectra(db, fits, references):
    spectra = build_matrix(read_columns(fits / "xanes_references.csv"), lambda name: name != "energy_ev")
    samples = read_columns(fits / "xanes_samples.csv")
    del samples["energy_ev"]
    assert len(samples) == 16
    for name, sample in samples.items():
        problem = Problem(spectra, np.array(sample, float))
        assert_matches_reference(problem, problem.solve_dense(db), references[f"xanes/{name}"])


@run_with_both_algorithms
def test_longley_to_nine_digits(db, fits):
    fit = read_regression(fits, "longley", lower=[-np.inf]).solve_dense(db)
    np.testing.assert_allclose([fit.intercept, *fit.x], LONGLEY, rtol=1e-9)


@run_on_both_devices
def test_synthetic_california(db, fits):
    table = read_columns(fits / "california_prop99.csv", ";")
    packs = {}
    for year, state, value in sorted(zip(table["Year"], table["State"], table["PacksPerCapita"])):
        if int(year) < 1989:
            packs.setdefault(state, []).append(float(value))
    california = np.array(packs.pop("California"))
    problem = Problem(np.array(list(packs.values())).T, california, {"sum_to_one": True})
    assert problem.A.shape == (19, 38)
    problem.assert_optimal(problem.solve_dense(db))


@run_on_both_devices
@pytest.mark.parametrize("l1", [0.1, 10.0, 300.0])
def test_diabetes_lasso_matches_scikit_learn(db, fits, l1):
    problem = read_regression(fits, "diabetes", l1=l1)
    model = Lasso(alpha=l1, tol=1e-14, max_iter=100_000).fit(problem.A, problem.y)
    fit = problem.solve_dense(db)
    np.testing.assert_allclose([*fit.x, fit.intercept], [*model.coef_, model.intercept_], rtol=1e-6)
