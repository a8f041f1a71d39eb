"""Reads the result of gpu_lasso_path, and computes its folds."""

from typing import NamedTuple

import numpy as np


class Path(NamedTuple):
    terms: list
    l1_values: np.ndarray
    coefficients: np.ndarray  # a row (intercept, terms...) for each l1, descending
    cv_errors: np.ndarray
    cv_std_errors: np.ndarray
    is_best: np.ndarray


def fetch_path(db, call):
    rows = db.fetch_rows(f"""
        SELECT array_agg(term ORDER BY ordinal), l1,
               CASE min(ordinal) WHEN 1 THEN '{{0}}'::float8[] END || array_agg(coefficient ORDER BY ordinal),
               cv_error, cv_std_error, best
        FROM {call} GROUP BY l1, cv_error, cv_std_error, best ORDER BY l1 DESC""")
    terms, *columns = zip(*rows)
    assert all(names == terms[0] for names in terms)
    return Path(terms[0], *map(np.array, columns))


def mix_bits(bits):
    high, low = divmod(bits % 2**64 * 0xBF58476D1CE4E5B9, 2**64)
    return high ^ low


def assign_folds(A, y, fold_count):
    """The hash of kernels/fit/folds.c."""
    rows = (np.column_stack([A, y]) + 0.0).view(np.uint64).tolist()
    sums = (sum(mix_bits(bits + j * 0x9E3779B97F4A7C15) for j, bits in enumerate(row, 1)) for row in rows)
    return np.array([(mix_bits(total) >> 32) * fold_count >> 32 for total in sums])
