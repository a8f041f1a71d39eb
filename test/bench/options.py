"""The command line."""

import argparse
from pathlib import Path

from data.shapes import SHAPES
from graph_functions import GRAPH_FUNCTIONS
from harness import MAX_DEFAULT_REFERENCE_SIZE
from processes import CPU_COUNT
from suites import SUITES

REFERENCES = ("cpu", "scipy", "pgrouting", "igraph", "sklearn", "none")


def _add_list_argument(parser, flag, choices, purpose):
    def parse_list(text):
        if unknown := set(text.split(",")) - set(choices):
            raise argparse.ArgumentTypeError(f"{', '.join(unknown)}: choose from {', '.join(choices)}")
        return text.split(",")

    nargs = None if flag.startswith("-") else "?"
    parser.add_argument(flag, type=parse_list, nargs=nargs, help=f"{purpose}. Any of: {', '.join(choices)}")


def _parse_setting(text):
    name, value = text.split("=", 1)
    return name, value


def parse_options():
    parser = argparse.ArgumentParser(
        prog="test/bench/run", description="Times gpugraph and checks its results. Lists are comma-separated."
    )
    selection = parser.add_argument_group("selection")
    _add_list_argument(selection, "suites", SUITES, "All by default")
    _add_list_argument(selection, "--shapes", SHAPES, "For components, traversals and inputs")
    _add_list_argument(selection, "--functions", GRAPH_FUNCTIONS, "For the graph suites")
    _add_list_argument(
        selection,
        "--cases",
        list(dict.fromkeys(case for suite in SUITES.values() for case in getattr(suite, "CASES", ()))),
        "For the suites that have cases",
    )
    selection.add_argument(
        "--sizes", type=lambda text: list(map(float, text.split(","))), help="Rows, for sizes"
    )
    _add_list_argument(selection, "--device", ("cpu", "gpu", "auto"), "Each is timed; auto by default")
    _add_list_argument(
        selection,
        "--references",
        REFERENCES,
        f"By default all that are installed, up to {MAX_DEFAULT_REFERENCE_SIZE:,} rows",
    )

    add_method_option = parser.add_argument_group("method").add_argument
    add_method_option("--scale", type=float, default=0.01, help="1 is full size (default %(default)s)")
    add_method_option(
        "--repeats", type=int, default=3, help="Number of runs whose median is reported (default %(default)s)"
    )
    add_method_option("--workers", type=int, help=f"Parallel workers (default {CPU_COUNT - 1})")
    add_method_option(
        "--timeout",
        type=int,
        default=60,
        help="Timeout of a statement or a reference implementation, in seconds (default %(default)s)",
    )
    add_method_option("--default-settings", action="store_true", help="Use initdb's default server settings")
    add_method_option(
        "--set",
        type=_parse_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="A server setting",
    )

    add_state_option = parser.add_argument_group("between runs").add_argument
    add_state_option(
        "--keep", action="store_true", help="Keep the cluster and its tables, or reuse a persistent cluster"
    )
    add_state_option("--stop", action="store_true", help="Only remove the persistent cluster")
    add_state_option("--json", type=Path, metavar="FILE", help="Append the results as JSON lines")
    add_state_option(
        "--expected",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="JSON lines with the expected checksums",
    )
    add_state_option("--tag", help="A label for the JSON lines")

    options = parser.parse_args()
    if options.scale < 1e-4 or options.repeats < 1:
        parser.error("--scale must be at least 0.0001, and --repeats at least 1")
    options.set = dict(options.set)
    if options.workers is None and not options.default_settings:
        options.workers = CPU_COUNT - 1
    return options
