"""The fitting problems: uniform entries, half the true coefficients 0, noise of deviation 0.1."""

from dataclasses import dataclass
from functools import cache
from math import sqrt

import numpy as np
from scipy import sparse, special

ENTRIES_PER_BATCH = 200_000
ENTRIES_PER_SPARSE_ROW = 20
GROUP_ROWS, GROUP_TERMS = 40, 10
SPARSE_TOLERANCE = 1e-8


@cache
def generate_true_coefficients(term_count):
    random = np.random.default_rng(term_count)
    return random.random(term_count) * (random.permutation(term_count) % 2)


def multiply_vector(matrix, vector):
    """Avoids BLAS, whose threads would contend with those of the other processes in the pool."""
    return matrix @ vector if sparse.issparse(matrix) else np.einsum("ij,j", matrix, vector)


@dataclass(frozen=True)
class Problem:
    """A matrix and response made in batches of rows. Groups are the blocks of one matrix."""

    form: str  # columns, array, groups or sparse
    row_count: int
    term_count: int
    lasso: bool = False

    table_prefix = "fit"

    @property
    def entries_per_row(self):
        return {"groups": GROUP_TERMS, "sparse": ENTRIES_PER_SPARSE_ROW}.get(self.form, self.term_count)

    @property
    def rows_per_batch(self):
        return max(1, ENTRIES_PER_BATCH // self.entries_per_row)

    @property
    def batch_count(self):
        return -(-self.row_count // self.rows_per_batch)

    def generate_batch(self, batch_index):
        """Row numbers, matrix and response."""
        random = np.random.default_rng([self.term_count, batch_index])
        row = np.arange(
            batch_index * self.rows_per_batch, min((batch_index + 1) * self.rows_per_batch, self.row_count)
        )
        matrix = random.random((row.size, self.entries_per_row))
        if self.form == "groups":
            column = (row // GROUP_ROWS * GROUP_TERMS)[:, None] + np.arange(GROUP_TERMS)
            return row, self._build_sparse_matrix(matrix, column), random.random(row.size)
        if self.form == "sparse":
            matrix = self._build_sparse_matrix(matrix, random.integers(self.term_count, size=matrix.shape))
        noise = random.normal(0, 0.1, row.size)
        return row, matrix, multiply_vector(matrix, generate_true_coefficients(self.term_count)) + noise

    def generate_all_rows(self):
        _, matrices, responses = zip(*map(self.generate_batch, range(self.batch_count)))
        stack = sparse.vstack if sparse.issparse(matrices[0]) else np.vstack
        return stack(matrices), np.concatenate(responses)

    def _build_sparse_matrix(self, values, column):
        offsets = np.arange(len(values) + 1) * self.entries_per_row
        parts = (values.ravel(), column.ravel(), offsets)
        return sparse.csr_matrix(parts, shape=(len(values), self.term_count))


class LogisticProblem(Problem):
    """Dense entries are normal, and the response is drawn from a logistic model with balanced classes."""

    table_prefix = "logistic"

    def generate_batch(self, batch_index):
        row, matrix, _ = super().generate_batch(batch_index)
        random = np.random.default_rng([self.term_count, batch_index, 1])
        coefficients = generate_true_coefficients(self.term_count)
        intercept = -self.entries_per_row * coefficients.mean() / 2
        if self.form != "sparse":
            matrix, intercept = random.normal(size=matrix.shape), 0
        probabilities = special.expit(multiply_vector(matrix, coefficients) + intercept)
        return row, matrix, (random.random(row.size) < probabilities).astype(float)


def define_problems(scale):
    def scale_count(count, factor=scale):
        return max(2, round(count * factor))

    group_count = scale_count(100_000)
    return {
        "tall_tenth": Problem("columns", scale_count(1_000_000), 50),
        "tall": Problem("columns", scale_count(10_000_000), 50),
        "wide": Problem("array", scale_count(50_000, sqrt(scale)), scale_count(1_000, sqrt(scale))),
        "groups": Problem("groups", group_count * GROUP_ROWS, group_count * GROUP_TERMS),
        "sparse20": Problem("sparse", scale_count(1_000_000), scale_count(100_000)),
        "sparse200": Problem("sparse", scale_count(10_000_000), scale_count(1_000_000)),
        "lasso": Problem("sparse", scale_count(1_000_000), scale_count(100_000), lasso=True),
    }
