"""Selection of tests and the final report. The fixtures are in support/fixtures.py."""

import gc
import os
import signal
from collections import Counter

import pytest

# Idle BLAS threads spin on the cores that the server needs. NumPy reads this when it is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
pytest.register_assert_rewrite("support")

from support.fixtures import *  # noqa: E402, F403


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the full-size soak tests")


def pytest_configure():
    # Results of millions of tuples would otherwise trigger repeated full collections.
    gc.set_threshold(200_000)
    # Only an interrupt makes pytest both stop and remove its clusters.
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        items[:] = [item for item in items if not item.get_closest_marker("long")]


def pytest_terminal_summary(terminalreporter):
    """Prints why tests were skipped, and the timings that tests record instead of asserting them."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{reason} ({count})")
    values_by_name = {}
    for report in terminalreporter.stats.get("passed", []):
        for name, value in report.user_properties:
            values_by_name.setdefault(name, []).append(value)
    for name, values in sorted(values_by_name.items()):
        terminalreporter.line(f"{name}: {min(values):.4g} to {max(values):.4g} in {len(values)} tests")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
        )
        reporter.line(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
