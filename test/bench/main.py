"""Runs the selected suites on one cluster."""

import sys
import time

from cluster import install_exit_handlers
from harness import Harness
from options import parse_options
from server import open_cluster, stop_persistent_cluster
from suites import SUITES


def run_suites(harness):
    options = harness.options
    remaining = list(options.suites or SUITES)
    while remaining:
        if not options.keep:
            harness.table_cache.drop_other_tables(
                [t for name in remaining for t in SUITES[name].list_tables(options)]
            )
        name, start = remaining.pop(0), time.monotonic()
        with harness.report.catch_errors({"suite": name}):
            harness.table_cache.load_tables(SUITES[name].list_tables(options))
            SUITES[name].run_suite(harness)
        print(f"# {name} took {time.monotonic() - start:.0f} s")


def main():
    options = parse_options()
    sys.stdout.reconfigure(line_buffering=True)
    install_exit_handlers()
    if options.stop:
        return stop_persistent_cluster()
    with open_cluster(options) as dsn:
        harness = Harness(options, dsn)
        run_suites(harness)
    print(f"{harness.report.measurement_count} measured, {harness.report.failure_count} failed")
    return harness.report.failure_count > 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RuntimeError, OSError) as error:
        sys.exit(str(error))
