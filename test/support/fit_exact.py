"""The optimum of a small fit in rational arithmetic, from the same float64 data that the server reads."""

import itertools
from fractions import Fraction

import numpy as np

convert_to_fractions = np.vectorize(Fraction, otypes=[object])


def solve_linear_system(matrix, right_side):
    """Gauss-Jordan elimination of a positive definite matrix."""
    rows = np.column_stack([matrix, right_side])
    for i in range(len(rows)):
        rows[i] = rows[i] / rows[i, i]
        for other in range(len(rows)):
            if other != i:
                rows[other] = rows[other] - rows[other, i] * rows[i]
    return rows[:, -1]


def solve_in_rationals(problem):
    """Returns (x, intercept) of a full-rank NNLS or lasso problem, by trying each pattern of signs."""
    A, y, weights = (convert_to_fractions(values) for values in (problem.A, problem.y, problem.w))
    weights = weights / weights.sum()
    x_means, y_mean = (weights @ A, weights @ y) if problem.has_intercept else (0 * A[0], 0)
    A, y = A - x_means, y - y_mean
    term_count, l1 = A.shape[1], Fraction(problem.l1)
    gram = (A.T * weights) @ A + Fraction(problem.l2) * np.eye(term_count, dtype=object)
    correlations = (A.T * weights) @ y
    is_signed = problem.lower < 0

    for signs in itertools.product([1, 0, -1] if is_signed else [1, 0], repeat=term_count):
        signs = np.array(signs, dtype=object)
        free, x = np.flatnonzero(signs), convert_to_fractions(np.zeros(term_count))
        x[free] = solve_linear_system(gram[np.ix_(free, free)], (correlations - l1 * signs)[free])
        descents = (correlations - gram @ x)[signs == 0]
        if all(x * signs >= 0) and all((abs(descents) if is_signed else descents) <= l1):
            return x.astype(float), float(y_mean - x_means @ x)
    raise AssertionError("no pattern of signs satisfies the optimality conditions")
