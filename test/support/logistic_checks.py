"""Defines a logistic problem, solves it in SQL, and checks the result's optimality from the raw data."""

import numpy as np
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression

from support.fit_checks import Problem

LOGISTIC_FEATURES = [
    (),
    ("intercept", "weights"),
    ("intercept", "l1"),
    ("l2", "weights"),
    ("intercept", "positive"),
    ("intercept", "l1", "l2", "positive", "weights"),
]


class LogisticProblem(Problem):
    """The `residual_norm` of its fits is the column `log_loss`."""

    def __post_init__(self):
        super().__post_init__()
        self.function = "gpu_logistic"
        self.has_intercept = self.options.get("intercept", True)
        self.lower = 0 if self.options.get("positive") else -np.inf

    def compute_log_loss(self, x, intercept):
        return -self.w @ log_expit((2 * self.y - 1) * (self.A @ x + intercept)) / self.w.sum()

    def compute_objective(self, x, intercept=0.0):
        return self.compute_log_loss(x, intercept) + self.l1 * np.abs(x).sum() + self.l2 / 2 * (x @ x)

    def assert_consistent(self, fit):
        assert np.isfinite(fit.x).all() and (fit.x >= self.lower).all()
        assert self.has_intercept or fit.intercept == 0
        np.testing.assert_allclose(fit.residual_norm, self.compute_log_loss(fit.x, fit.intercept), atol=1e-11)

    def assert_optimal(self, fit, tolerance=1e-9):
        """The Karush-Kuhn-Tucker conditions, each relative to its own column's scale."""
        self.assert_consistent(fit)
        assert fit.converged and fit.optimality <= tolerance
        total_weight = self.w.sum()
        errors = self.w * (expit(self.A @ fit.x + fit.intercept) - self.y) / total_weight
        assert not self.has_intercept or abs(errors.sum()) <= tolerance
        gradient = self.A.T @ errors + self.l2 * fit.x
        slack = tolerance * np.sqrt(self.column_norms**2 / total_weight + self.l2)
        assert (gradient + np.where(fit.x >= 0, self.l1, -self.l1) >= -slack).all()
        assert (gradient + np.where(fit.x > 0, self.l1, -self.l1) <= slack)[fit.x > self.lower].all()


def make_logistic_problem(rng, A, features=()):
    """Classes that overlap, with a value for each named option that is active for some terms."""
    row_count, term_count = A.shape
    norms = Problem(A, np.zeros(row_count)).column_norms
    predictor = A @ (rng.normal(size=term_count) / np.where(norms > 0, norms, 1))
    y = (rng.random(row_count) < expit((predictor - predictor.mean()) / predictor.std() - 0.7)).astype(float)
    values = {
        "l1": float(0.5 * np.median(np.abs(A.T @ (y - y.mean()))) / row_count),
        "l2": float(0.05 * np.median(norms) ** 2 / row_count),
        "positive": True,
    }
    options = {name: values[name] for name in features if name in values}
    weights = (
        rng.uniform(0.2, 5, row_count) * (np.arange(row_count) % 7 != 3) if "weights" in features else None
    )
    return LogisticProblem(A, y, options | {"intercept": "intercept" in features}, weights)


def fit_with_scikit_learn(problem):
    """Returns the coefficients and the intercept. This is the mapping of penalties that the manual gives."""
    penalty = problem.l1 + problem.l2
    model = LogisticRegression(
        C=1 / (problem.w.sum() * penalty),
        l1_ratio=problem.l1 / penalty,
        solver="saga",
        fit_intercept=problem.has_intercept,
        tol=1e-10,
        max_iter=5000,
        random_state=0,
    )
    if model.get_params().get("penalty") == "l2":  # before version 1.8, l1_ratio alone has no effect
        model.set_params(penalty="elasticnet")
    model.fit(problem.A, problem.y, sample_weight=problem.w)
    return model.coef_[0], float(np.ravel(model.intercept_)[0])


def assert_separable(db, problem, fit):
    problem.assert_consistent(fit)
    (warning,) = db.get_messages("WARNING")
    assert not fit.converged and "the data is separable" in warning
    db.notices.clear()


def list_fit_messages(db):
    """The notices and warnings, without those of DROP TABLE IF EXISTS."""
    return [message for _, message in db.notices if not message.endswith("skipping")]
