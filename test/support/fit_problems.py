"""Generators of matrices that are hard for least-squares solvers, and of option combinations."""

import itertools

import numpy as np
from scipy import sparse

from support.fit_checks import Problem


def make_ill_conditioned_generator(condition):
    def generate_matrix(rng):
        left, right = (np.linalg.qr(rng.normal(size=shape))[0] for shape in [(80, 12), (12, 12)])
        return left * np.geomspace(1, 1 / condition, 12) @ right

    return generate_matrix


def generate_rank_deficient(rng):
    """Small integers, so the dependence is exact: a copy, a negation, a sum and a zero column."""
    base = rng.integers(-5, 6, size=(40, 6)).astype(float)
    return np.column_stack([base, base[:, 0], -base[:, 1], base[:, 2] + base[:, 3], np.zeros(40)])


MATRICES = {
    "tall": lambda rng: rng.normal(size=(300, 9)),
    "correlated": lambda rng: rng.random((120, 15)) + 5 * rng.random((120, 1)),
    "square": lambda rng: rng.normal(size=(33, 33)),
    "underdetermined": lambda rng: rng.normal(size=(10, 25)),
    "one_column": lambda rng: rng.normal(size=(20, 1)),
    "badly_scaled": lambda rng: rng.normal(size=(100, 10)) * np.geomspace(1e-6, 1e6, 10),
    "condition_1e6": make_ill_conditioned_generator(1e6),
    "condition_1e10": make_ill_conditioned_generator(1e10),
    "rank_deficient": generate_rank_deficient,
}


def generate_skewed_sparse(rng, row_count, column_count, entries_per_column=6):
    """Every column has entries, at a scale of its own; some rows have none."""
    column = np.repeat(np.arange(column_count), entries_per_column)
    values = rng.normal(size=len(column)) * (10 ** rng.uniform(-1.5, 1.5, column_count))[column]
    return sparse.csr_matrix(
        (values, (rng.integers(row_count, size=len(column)), column)), shape=(row_count, column_count)
    )


def list_subsets(*names):
    return [subset for size in range(len(names) + 1) for subset in itertools.combinations(names, size)]


def make_problem(rng, A, features=()):
    """A response of mixed signs on `A`, with a value for each named option that is active for some terms."""
    row_count, term_count = A.shape
    scale = Problem(A, np.zeros(row_count)).column_norms / np.sqrt(row_count)
    true_coefficients = rng.normal(size=term_count) / np.where(scale > 0, scale, 1)
    y = A @ true_coefficients + 0.3 * rng.normal(size=row_count) + 3 * ("intercept" in features)
    values = {
        "l1": float(0.1 * np.median(np.abs(A.T @ y)) / row_count),
        "l2": float(0.1 * np.median(scale) ** 2),
        "lower": np.where(rng.random(term_count) < 0.3, -np.inf, -0.3 * np.abs(true_coefficients)).tolist(),
        "upper": np.where(
            rng.random(term_count) < 0.3, np.inf, 1.5 / term_count + 0.3 * np.abs(true_coefficients)
        ).tolist(),
        "sum_to_one": True,
        "positive": True,
    }
    if "penalty_factor" in features:
        values["penalty_factor"] = rng.choice([0, 0.25, 1, 1, 3], term_count).tolist()
    options = {name: values[name] for name in features if name in values}
    weights = (
        10 ** rng.uniform(-2, 2, row_count) * (np.arange(row_count) % 7 != 3)
        if "weights" in features
        else None
    )
    return Problem(A, y, options | {"intercept": "intercept" in features}, weights)
