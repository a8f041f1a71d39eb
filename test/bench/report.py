"""Prints each measurement as it is made, and appends it to a file of JSON lines."""

import contextlib
import json

from checksums import MISMATCH

LABEL_WIDTHS = {"suite": 10, "case": 24, "function": 16, "implementation": 9}
MEMORY_LABELS = {"peak_host_bytes": "host", "peak_device_bytes": "gpu"}
JSON_ONLY = ("input", "graph", "checksum", "reason", "runs_ms")


def _format_metric(name, value):
    if name in MEMORY_LABELS:
        return f"{MEMORY_LABELS[name]}={value / 2**20:.0f}MB"
    if name.endswith("_ms"):
        return f"{name.removesuffix('_ms')}={value:.{0 if value >= 100 else 1 if value >= 2 else 3}f}"
    return f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"


class Report:
    def __init__(self, path, context):
        self.path = path
        self.context = context
        self.measurement_count = self.failure_count = 0

    def add_measurement(self, labels, **metrics):
        metrics = {name: value for name, value in metrics.items() if value is not None}
        self.measurement_count += 1
        self.failure_count += "error" in metrics or metrics.get("check", "").startswith(MISMATCH)
        columns = [labels.get(name, "").ljust(width) for name, width in LABEL_WIDTHS.items()]
        print(
            *columns,
            *(_format_metric(name, value) for name, value in metrics.items() if name not in JSON_ONLY),
        )
        if self.path:
            with open(self.path, "a") as lines:
                print(json.dumps(labels | metrics | {"context": self.context}), file=lines)

    @contextlib.contextmanager
    def catch_errors(self, labels):
        """Reports an exception instead of the measurement, so that the run continues."""
        try:
            yield
        except Exception as error:
            self.add_measurement(labels, error=" ".join(f"{type(error).__name__}: {error}".split()))
