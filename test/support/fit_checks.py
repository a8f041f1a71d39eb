"""Defines a fitting problem, solves it in SQL, and checks the result's optimality from the raw data."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from support.session import format_named_arguments, quote_literal

INTERCEPT = "(intercept)"


class Fit(NamedTuple):
    x: np.ndarray
    intercept: float
    residual_norm: float
    optimality: float
    converged: bool


def read_fit(rows, terms, intercept_term=INTERCEPT):
    """From the (term, coefficient, residual_norm, optimality, converged) rows of one group."""
    coefficients = {row[0]: row[1] for row in rows}
    assert len(coefficients) == len(rows)
    intercept = coefficients.pop(intercept_term, 0.0)
    assert set(coefficients) == set(terms)
    (diagnostics,) = {row[2:5] for row in rows}
    return Fit(np.array([coefficients[term] for term in terms], float), intercept, *diagnostics)


def make_indicators(values, categories):
    """A 0/1 column for each of `categories`."""
    return np.equal.outer(values, categories).astype(float)


@dataclass
class Problem:
    """`options` are the SQL function's named arguments. With `l1` among them the function is the lasso."""

    A: np.ndarray | sparse.spmatrix
    y: np.ndarray
    options: dict = field(default_factory=dict)
    weights: np.ndarray | None = None

    def __post_init__(self):
        is_lasso = "l1" in self.options
        is_signed = is_lasso and not self.options.get("positive")
        self.function = "gpu_lasso" if is_lasso else "gpu_nnls"
        self.has_intercept = self.options.get("intercept", is_lasso)
        self.l1, self.l2 = self.options.get("l1", 0), self.options.get("l2", 0)
        self.lower = np.array(self.options.get("lower", -np.inf if is_signed else 0), float)
        if self.options.get("positive"):
            self.lower = np.maximum(self.lower, 0)
        self.penalties = self.l1 * np.array(self.options.get("penalty_factor", 1), float)
        self.upper = np.array(self.options.get("upper", np.inf), float)
        self.w = np.ones(len(self.y)) if self.weights is None else self.weights
        self.terms = [f"x{j + 1}" for j in range(self.A.shape[1])]
        squares = self.A.multiply(self.A) if sparse.issparse(self.A) else self.A**2
        self.column_norms = np.sqrt(squares.T @ self.w)

    def compute_norm(self, values):
        return np.sqrt(self.w @ values**2)

    def compute_residual(self, x, intercept=0.0):
        return self.y - self.A @ x - intercept

    def compute_objective(self, x, intercept=0.0):
        loss = self.compute_norm(self.compute_residual(x, intercept)) ** 2 / (2 * self.w.sum())
        return loss + (self.penalties * np.abs(x)).sum() + self.l2 / 2 * (x @ x)

    def format_columns(self):
        return ", ".join(f"{name} float8" for name in ["y", *self.terms] + ["w"] * (self.weights is not None))

    def list_rows(self):
        return np.column_stack([self.y, self.A] + [self.w] * (self.weights is not None)).tolist()

    def format_dense_call(self, source="data", **extra):
        weights = {} if self.weights is None else {"weights": "w"}
        return f"{self.function}({quote_literal(source)}{format_named_arguments(self.options | weights | extra)})"

    def solve_dense(self, db):
        db.load_table("data", self.format_columns(), self.list_rows())
        return read_fit(db.call_function(self.format_dense_call()), self.terms)

    def load_sparse(self, db):
        entries = sparse.coo_matrix(self.A)
        triples = list(zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist()))
        triples += [
            (0, empty_column, 0.0) for empty_column in np.flatnonzero(self.column_norms == 0).tolist()
        ]
        db.load_table("matrix", "row_id int, col_id int, value float8", triples)
        values = {"value": self.y} | ({} if self.weights is None else {"weight": self.weights})
        columns = ", ".join(f"{name} float8" for name in values)
        rows = zip(range(len(self.y)), *(column.tolist() for column in values.values()))
        db.load_table("response", f"row_id int, {columns}", rows)

    def solve_sparse(self, db):
        self.load_sparse(db)
        rows = db.call_function(
            f"{self.function}_sparse('matrix', 'response'{format_named_arguments(self.options)})"
        )
        return read_fit(rows, range(self.A.shape[1]), intercept_term=None)

    def estimate_rounding_error(self, fit):
        """The float64 rounding error of the residual when large terms cancel."""
        return 1e-13 * (self.column_norms @ np.abs(fit.x) + abs(fit.intercept) * np.sqrt(self.w.sum()))

    def assert_consistent(self, fit):
        """The point is feasible, and the reported residual equals the recomputed one."""
        assert np.isfinite(fit.x).all() and (self.lower <= fit.x).all() and (fit.x <= self.upper).all()
        assert self.has_intercept or fit.intercept == 0
        if self.options.get("sum_to_one"):
            assert abs(fit.x.sum() - 1) <= 1e-12 * max(1, np.abs(fit.x).sum())
        recomputed = self.compute_norm(self.compute_residual(fit.x, fit.intercept))
        assert abs(fit.residual_norm - recomputed) <= 1e-11 * self.compute_norm(
            self.y
        ) + self.estimate_rounding_error(fit)

    def assert_optimal(self, fit, tolerance=1e-10):
        """The Karush-Kuhn-Tucker conditions, each relative to its own column's scale."""
        self.assert_consistent(fit)
        assert fit.converged and fit.optimality <= 1e-6
        x, total_weight = fit.x, self.w.sum()
        weighted = self.w * self.compute_residual(x, fit.intercept)
        error_bound = tolerance * max(
            self.compute_norm(self.y), fit.residual_norm
        ) + self.estimate_rounding_error(fit)
        if self.has_intercept:
            assert abs(weighted.sum()) <= error_bound * np.sqrt(total_weight)

        gradient = self.l2 * x - self.A.T @ weighted / total_weight
        slack = (
            error_bound * np.sqrt(self.column_norms**2 + total_weight * self.l2) / total_weight
            + tolerance * self.penalties
        )
        upward_derivatives = (gradient + np.where(x >= 0, self.penalties, -self.penalties) + slack)[
            x < self.upper - 1e-13 * np.abs(x)
        ]
        downward_derivatives = (gradient + np.where(x > 0, self.penalties, -self.penalties) - slack)[
            x > self.lower + 1e-13 * np.abs(x)
        ]
        # No feasible direction may decrease the objective. Under sum_to_one, coefficients change in opposite pairs.
        min_upward, max_downward = (
            upward_derivatives.min(initial=np.inf),
            downward_derivatives.max(initial=-np.inf),
        )
        if self.options.get("sum_to_one"):
            assert max_downward <= min_upward
        else:
            assert max_downward <= 0 <= min_upward

    def assert_no_worse_than(self, fit, x, intercept=0.0, tolerance=1e-10):
        """Detects suboptimal points with a small gradient in an ill-conditioned problem. `x` must be feasible."""
        actual, reference = self.compute_objective(fit.x, fit.intercept), self.compute_objective(x, intercept)
        assert np.sqrt(actual) <= np.sqrt(reference) + tolerance * np.sqrt(self.compute_objective(0 * x))
