"""Decorators that select a test's device and code paths. A test without one of these decorators runs on the CPU."""

import os

import pytest

# The small modes run the GPU's parallel algorithms with small batches and low size thresholds.
MODE_SETTINGS = {
    "cpu": {"gpugraph.device": "cpu"},
    "cpu-small": {"gpugraph.device": "cpu", "gpugraph.debug_kernels": "on", "gpugraph.threads": 4},
    "gpu": {"gpugraph.device": "gpu"},
    "gpu-small": {"gpugraph.device": "gpu", "gpugraph.debug_kernels": "on"},
}


def run_in_modes(*names):
    parameters = [
        pytest.param(name, marks=[pytest.mark.gpu] if name.startswith("gpu") else []) for name in names
    ]
    return pytest.mark.parametrize("mode", parameters)


run_on_gpu = run_in_modes("gpu")
run_on_both_devices = run_in_modes("cpu", "gpu")
run_with_both_algorithms = run_in_modes("cpu", "cpu-small", "gpu")
run_in_all_modes = run_in_modes(*MODE_SETTINGS)

skip_under_sanitizers = pytest.mark.skipif(
    bool(os.environ.get("SANITIZE")), reason="sanitizers distort memory use"
)


def parametrize_soak_size(name, short_size, long_size):
    """Runs a soak test at the short size, and with --long at the full one too."""
    return pytest.mark.parametrize(name, [short_size, pytest.param(long_size, marks=pytest.mark.long)])
