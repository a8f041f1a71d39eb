"""gpu_nnls_multi. Its `iterations` count the targets that the Gram matrix could not verify."""

import csv
import json

import numpy as np
import pytest
from scipy import optimize

from support.fit_checks import Fit, Problem
from support.fit_problems import MATRICES
from support.logistic_checks import list_fit_messages
from support.modes import run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.session import FORCE_PARALLEL_SETTINGS, format_named_arguments

OPTIONS = [{}, {"l2": 0.01}, {"sum_to_one": True}, {"sum_to_one": True, "l2": 0.01}]
IDENTITY = "$$VALUES (1, ARRAY[1, 0]), (2, ARRAY[0, 1])$$"


def load_vectors(db, A, targets):
    """The rows of the basis are in descending order of their ids."""
    db.load_table("basis", "id int, spectrum float8[]", list(enumerate(A.T.tolist()))[::-1])
    db.load_table("targets", "id int, spectrum float8[]", enumerate(targets.tolist()))


def solve_targets(db, options):
    rows = db.call_function(f"gpu_nnls_multi('basis', 'targets'{format_named_arguments(options)})")
    assert [row[0] for row in rows] == list(range(len(rows)))
    return [
        Fit(np.array(x, float), 0.0, residual_norm, 0.0, converged) for _, x, residual_norm, converged in rows
    ]


def generate_targets(rng, A, count):
    """Noisy mixtures, then exact ones, a basis vector and zero."""
    mixtures = rng.random((count, A.shape[1])) * (rng.random((count, A.shape[1])) < 0.5)
    targets = mixtures @ A.T * 2 / A.shape[1]
    targets[:-6] += 0.1 * targets.std() * rng.normal(size=(count - 6, len(A)))
    targets[-2:] = A[:, 0], np.zeros(len(A))
    return targets


@run_with_both_algorithms
@pytest.mark.parametrize("name", MATRICES)
def test_optimality(db, name):
    rng = create_rng("many targets", name)
    A = MATRICES[name](rng)
    targets = generate_targets(rng, A, 24)
    load_vectors(db, A, targets)
    for options in OPTIONS:
        for y, fit in zip(targets, solve_targets(db, options), strict=True):
            problem = Problem(A, y, options)
            if name == "condition_1e10" and not fit.converged:
                problem.assert_consistent(fit)
                continue
            problem.assert_optimal(fit)
            if not options and name in ("tall", "correlated", "square", "condition_1e6"):
                np.testing.assert_allclose(fit.x, optimize.nnls(A, y, maxiter=1000)[0], atol=1e-7)
        if name in ("tall", "correlated"):
            assert db.get_last_run()["iterations"] == 0
    is_aliased = any("may not be unique" in message for message in list_fit_messages(db))
    assert is_aliased == (name in ("underdetermined", "rank_deficient"))


@run_on_both_devices
@pytest.mark.parametrize("basis_unit, target_unit", [(1e-170, 1e-160), (1e200, 1e170)])
def test_extreme_units(db, basis_unit, target_unit):
    rng = create_rng("units")
    A = MATRICES["tall"](rng)
    targets = generate_targets(rng, A, 8)
    load_vectors(db, A * basis_unit, targets * target_unit)
    for y, fit in zip(targets, solve_targets(db, {}), strict=True):
        np.testing.assert_allclose(fit.x * (basis_unit / target_unit), optimize.nnls(A, y)[0], atol=1e-12)


@run_on_both_devices
def test_xray_spectra(db, public_data):
    def read_spectra(name):
        header, *rows = csv.reader((public_data / f"fits/xanes_{name}.csv").read_text().splitlines())
        return header[1:], np.array(rows, float)[:, 1:]

    references = json.loads((public_data / "fits/reference_nnls.json").read_text())
    (_, A), (names, samples) = read_spectra("references"), read_spectra("samples")
    load_vectors(db, A, samples.T)
    for name, fit in zip(names, solve_targets(db, {}), strict=True):
        np.testing.assert_allclose(fit.x, references[f"xanes/{name}"]["coef"], atol=1e-9)
        assert fit.converged and fit.residual_norm == pytest.approx(
            references[f"xanes/{name}"]["residual_norm"]
        )
    assert db.get_last_run()["iterations"] == 0


@run_on_both_devices
def test_other_key_types_element_types_and_column_names(db):
    db.run_sql("""
        CREATE TABLE basis (levels numeric[], mineral text);
        INSERT INTO basis VALUES ('{0, 2, 0}', 'quartz'), ('{4, 0, 0}', 'calcite');
        CREATE TABLE targets AS
            SELECT 'note' AS note, ARRAY[8 * i, -2 + 4 * (i % 2), 3]::real[] AS pixel, 'p' || i AS "ID"
            FROM generate_series(1, 5000) AS i;
        INSERT INTO targets VALUES ('', NULL, 'no array'), ('', '{1, NULL, 1}', 'no element'), ('', '{1, 1, 1}', NULL)""")
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    rows = db.call_function("gpu_nnls_multi('basis'::regclass, 'targets', NULL::text)")
    assert {row[0]: row[1] for row in rows} == {
        f"p{i}": pytest.approx([2 * i, i % 2]) for i in range(1, 5001)
    }
    assert list_fit_messages(db) == ["3 rows with a NULL were skipped"]
    query = "SELECT coefficients FROM gpu_nnls_multi('basis', 'targets', NULL::text) WHERE id = 'p7'"
    assert db.fetch_value(query) == pytest.approx([14, 1])
    assert db.call_function("gpu_nnls_multi('basis', 'TABLE targets LIMIT 0', NULL::text)") == []


@pytest.mark.parametrize(
    "basis, targets, sqlstate, message",
    [
        (IDENTITY, "$$VALUES (1, ARRAY[1, 2, 3])$$", "2202E", "length 3, but those of basis have length 2"),
        ("$$VALUES (1, ARRAY[1]), (2, ARRAY[1, 2])$$", IDENTITY, "2202E", "different bounds"),
        ("$$VALUES (1, ARRAY[1, NULL])$$", IDENTITY, "22004", "of basis contains NULL"),
        ("$$VALUES (1, ARRAY[1, 2]), (1, ARRAY[1, 3])$$", IDENTITY, "22023", "basis repeats an id"),
        (IDENTITY, "$$VALUES (1, ARRAY[1, 2]), (1, ARRAY[1, 3])$$", "22023", "targets repeats an id"),
        (IDENTITY, "$$VALUES (1, ARRAY[1, 'NaN'::float8])$$", "22023", "contains NaN"),
        ("$$SELECT 1, ARRAY[1, 2] WHERE false$$", IDENTITY, "22023", "basis has no rows"),
        (IDENTITY, "$$VALUES (1, 2)$$", "42703", "targets has 0 columns that are arrays"),
        (IDENTITY, "$$VALUES (1, ARRAY[1], ARRAY[2])$$", "42702", "targets has 2 columns that are arrays"),
        (IDENTITY, "$$VALUES (1, 2, ARRAY[1, 2])$$", "42703", 'targets has no column "id"'),
        (IDENTITY, "$$VALUES ('a', ARRAY[1, 2])$$", "42804", "NULL::text"),
        ("$$SELECT generate_series(1, 1e9::int), ARRAY[1, 2]$$", IDENTITY, "54000", "maximum of 10000 rows"),
    ],
)
def test_invalid_input(db, basis, targets, sqlstate, message):
    assert message in str(db.assert_sqlstate(f"SELECT * FROM gpu_nnls_multi({basis}, {targets})", sqlstate))


def test_the_memory_limit_applies_to_the_gram_matrix(db):
    db.apply_settings({"gpugraph.memory_limit": "64MB"})
    basis = "'SELECT i, ARRAY[i, 1] FROM generate_series(1, 5000) AS i'"
    db.assert_sqlstate(f"SELECT * FROM gpu_nnls_multi({basis}, {IDENTITY})", "53200")
