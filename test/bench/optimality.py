"""The optimality (KKT) conditions of a fit, computed from the generated data."""

import numpy as np
from scipy import sparse

from data.problems import multiply_vector
from processes import CPU_COUNT, run_in_parallel


def _compute_partial_sums(problem, batches, coefficients, intercept):
    """Aᵀr, Aᵀy and A's squared column norms, with the intercept as the last column; and ‖y‖²."""
    sums, response_squares = np.zeros((3, problem.term_count + 1)), 0
    for batch in batches:
        _, matrix, response = problem.generate_batch(batch)
        residual = multiply_vector(matrix, coefficients) + intercept - response
        squares = matrix.power(2) if sparse.issparse(matrix) else matrix**2
        factors = [(matrix, residual), (matrix, response), (squares, np.ones(response.size))]
        for total, (left, vector) in zip(sums, factors, strict=True):
            total[:-1] += multiply_vector(left.T, vector)
            total[-1] += vector.sum()
        response_squares += (response**2).sum()
    return sums, response_squares


def _compute_means(problem, coefficients, intercept):
    partitions = [
        range(core, problem.batch_count, CPU_COUNT) for core in range(min(CPU_COUNT, problem.batch_count))
    ]
    parts = run_in_parallel(
        _compute_partial_sums, [(problem, batches, coefficients, intercept) for batches in partitions]
    )
    sums, response_squares = (sum(part) / problem.row_count for part in zip(*parts, strict=True))
    return *sums, response_squares


def compute_l1_max(problem):
    zeros = np.zeros(problem.term_count)
    mean_response = _compute_means(problem, zeros, 0)[1][-1]
    return float(np.abs(_compute_means(problem, zeros, mean_response)[0][:-1]).max())


def compute_violations(problem, l1, coefficients, intercept):
    """The largest violation on two scales.

    `kkt` is relative to the norms of the column and of y, as gpugraph's `optimality` is. `kkt_to_start` is
    relative to the largest gradient at zero, as its `tolerance` is.
    """
    gradient, at_zero, column_squares, response_squares = _compute_means(problem, coefficients, intercept)
    pseudo_gradient = gradient[:-1] + l1 * np.sign(coefficients)
    if problem.lasso:
        excess = np.where(coefficients == 0, np.abs(pseudo_gradient) - l1, np.abs(pseudo_gradient))
    else:
        excess = np.select(
            [coefficients > 0, coefficients == 0], [np.abs(pseudo_gradient), -pseudo_gradient], 1.0
        )
    excess = np.maximum(excess, 0)
    scale = np.sqrt(column_squares * response_squares)
    scaled = np.append(excess, abs(gradient[-1]) if problem.lasso else 0) / np.where(scale > 0, scale, 1)
    return {"kkt": float(scaled.max()), "kkt_to_start": float(excess.max() / np.abs(at_zero[:-1]).max())}
