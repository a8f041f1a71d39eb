"""With group_by, each group's result equals that of a separate fit."""

from collections import defaultdict

import numpy as np
import pytest

from support.fit_checks import Problem, read_fit
from support.fit_problems import make_problem
from support.modes import run_in_all_modes, run_with_both_algorithms
from support.seeds import create_rng
from support.session import FORCE_PARALLEL_SETTINGS


def fit_groups(db, full_problem, labels, column_type):
    """Yields each label's own problem and its part of the grouped result."""
    rows = ([*row, label] for row, label in zip(full_problem.list_rows(), labels))
    db.load_table("data", f"{full_problem.format_columns()}, shop {column_type}", rows)
    result_rows, members = defaultdict(list), defaultdict(list)
    for row in db.call_function(full_problem.format_dense_call(group_by="shop")):
        result_rows[row[5]].append(row)
    for index, label in enumerate(labels):
        members[str(label)].append(index)
    assert set(result_rows) == set(members)
    for label, indices in members.items():
        weights = None if full_problem.weights is None else full_problem.weights[indices]
        yield (
            Problem(full_problem.A[indices], full_problem.y[indices], full_problem.options, weights),
            read_fit(result_rows[label], full_problem.terms),
        )


@run_in_all_modes
@pytest.mark.parametrize(
    "features",
    [
        (),
        ("intercept", "weights", "l2"),
        ("lower", "upper"),
        ("sum_to_one",),
        ("sum_to_one", "lower", "upper", "intercept", "weights", "l2"),
        ("l1", "intercept"),
        ("l1", "positive", "weights", "l2"),
    ],
    ids="+".join,
)
def test_groups_of_very_different_sizes(db, features):
    rng = create_rng("groups", features)
    sizes = [1, 2, 5, 6, 7, 31, 32, 33, 200, 3000]
    labels = rng.permutation(np.repeat([f"shop {size}" for size in sizes], sizes)).tolist()
    full_problem = make_problem(rng, rng.normal(size=(len(labels), 6)), features)
    if full_problem.weights is not None:
        full_problem.weights += 0.01  # A group needs a positive total weight.
    for problem, fit in fit_groups(db, full_problem, labels, "text"):
        problem.assert_optimal(fit)


@run_with_both_algorithms
@pytest.mark.parametrize("group_count, term_count, row_count", [(2000, 3, 30_000), (6, 70, 1500)])
def test_many_groups_and_wide_groups(db, group_count, term_count, row_count):
    rng = create_rng("many groups", group_count)
    labels = (rng.integers(group_count, size=row_count) * 1_000_003 - 5).tolist()
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    full_problem = make_problem(rng, rng.normal(size=(row_count, term_count)), ("intercept",))
    for problem, fit in fit_groups(db, full_problem, labels, "bigint"):
        problem.assert_optimal(fit)


@run_with_both_algorithms
def test_a_grouped_fit_equals_separate_fits(db):
    rng = create_rng("alone")
    labels = [1] * 8 + [2] * 500 + [3] * 40
    full_problem = make_problem(rng, rng.normal(size=(len(labels), 4)), ("intercept",))
    for problem, fit in list(fit_groups(db, full_problem, labels, "int")):
        separate_fit = problem.solve_dense(db)
        np.testing.assert_allclose(
            [*fit.x, fit.intercept], [*separate_fit.x, separate_fit.intercept], atol=1e-11
        )
