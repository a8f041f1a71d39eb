"""The tables that store a fitting problem."""

from dataclasses import dataclass

import numpy as np

from data.problems import GROUP_ROWS, Problem


@dataclass(frozen=True)
class FitTable:
    problem: Problem
    part: str  # the problem's form, or `response` for a sparse problem's second table

    frozen = True

    @property
    def name(self):
        return f"{self.problem.table_prefix}_{self.part}_{self.problem.row_count}_{self.problem.term_count}"

    @property
    def batch_count(self):
        return self.problem.batch_count

    @property
    def columns(self):
        terms = ", ".join(f"x{i + 1} float8" for i in range(self.problem.entries_per_row))
        return {
            "columns": f"y float8, {terms}",
            "array": "y float8, x float8[]",
            "groups": f"g bigint, y float8, {terms}",
            "sparse": "row_id bigint, col_id bigint, value float8",
            "response": "row_id bigint, value float8",
        }[self.part]

    def generate_rows(self, batch):
        row, matrix, response = self.problem.generate_batch(batch)
        if self.part == "columns":
            return [response, *matrix.T]
        if self.part == "array":
            return [response, matrix]
        if self.part == "groups":
            return [row // GROUP_ROWS, response, *matrix.data.reshape(row.size, -1).T]
        if self.part == "sparse":
            return [row.repeat(self.problem.entries_per_row), matrix.indices, matrix.data]
        return [row, response]


@dataclass(frozen=True)
class VectorTable:
    """A uniform basis, or noisy mixtures of half of its vectors."""

    part: str  # basis or targets
    row_count: int

    frozen = True
    columns = "id bigint, spectrum float8[]"
    VECTOR_COUNT, LENGTH, ROWS_PER_BATCH = 20, 100, 2000

    @property
    def name(self):
        return f"vector_{self.part}_{self.row_count}"

    @property
    def batch_count(self):
        return -(-self.row_count // self.ROWS_PER_BATCH)

    def generate_rows(self, batch):
        ids = np.arange(batch * self.ROWS_PER_BATCH, min((batch + 1) * self.ROWS_PER_BATCH, self.row_count))
        basis = np.random.default_rng(0).random((self.VECTOR_COUNT, self.LENGTH))
        if self.part == "basis":
            return [ids, basis]
        random, shape = np.random.default_rng([1, batch]), (ids.size, self.VECTOR_COUNT)
        mixtures = np.einsum("ij,jk", random.random(shape) * (random.random(shape) < 0.5), basis)
        return [ids, mixtures + random.normal(0, 0.1, mixtures.shape)]


def list_problem_tables(problem):
    parts = ["sparse", "response"] if problem.form == "sparse" else [problem.form]
    return [FitTable(problem, part) for part in parts]
