"""Small problems whose optima were found in rational arithmetic; see test/data/fit-cases/README.md."""

import json
from pathlib import Path

import numpy as np
import pytest

from support.fit_checks import Problem
from support.modes import run_in_all_modes

DIRECTORY = Path(__file__).parents[1] / "data/fit-cases"
CASES = json.loads((DIRECTORY / "expected.json").read_text())


@run_in_all_modes
@pytest.mark.parametrize("solve", [Problem.solve_dense, Problem.solve_sparse], ids=["dense", "sparse"])
@pytest.mark.parametrize("name", CASES)
def test_exact_case(db, name, solve):
    expected = CASES[name]
    table = np.loadtxt(DIRECTORY / f"{name}.csv", delimiter=",", skiprows=1, ndmin=2)
    options = {} if expected["nonnegative"] else {"l1": expected["l1"], "intercept": False}
    problem = Problem(table[:, 1:], table[:, 0], options)

    fit = solve(problem, db)

    problem.assert_optimal(fit)
    assert (
        abs(problem.compute_norm(problem.compute_residual(fit.x)) - expected["residual_norm"])
        <= 1e-12 * expected["y_norm"]
    )
    assert not fit.x[problem.column_norms == 0].any()
    if expected["unique"]:
        error, size = (
            np.linalg.norm(problem.column_norms * v) for v in (fit.x - expected["coef"], expected["coef"])
        )
        assert error <= expected["coef_tol"] * size
