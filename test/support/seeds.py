"""Deterministic random number generators."""

import os
import zlib

import numpy as np


def create_rng(*names):
    """A generator seeded by `names` and GPUGRAPH_SEED, so every mode has the same input."""
    return np.random.default_rng([int(os.environ.get("GPUGRAPH_SEED", 0)), zlib.crc32(repr(names).encode())])
