"""Each device on uniform graphs from 100 rows up, and the slowdown of `auto` relative to the faster one."""

from data.edge_tables import EdgeTable
from graph_benchmark import GraphBenchmark
from graph_case import GraphCase
from graph_functions import GRAPH_FUNCTIONS
from suites.components import FUNCTIONS

SIZES = (100, 1e3, 1e4, 3e4, 1e5, 3e5, 1e6, 3e6, 1e7, 3e7)
UNIFORM2M_ROWS = 2e6


def _select_tables_and_functions(options):
    sizes = options.sizes or [rows for rows in SIZES if rows <= 3e7 * options.scale]
    functions = [name for name in options.functions or FUNCTIONS if name in GRAPH_FUNCTIONS]
    layout = "weighted" if "shortest_paths" in functions else "unweighted"
    return [EdgeTable("uniform2m", rows / UNIFORM2M_ROWS, layout=layout) for rows in sizes], functions


def list_tables(options):
    return _select_tables_and_functions(options)[0]


def run_suite(harness):
    sized_tables, functions = _select_tables_and_functions(harness.options)
    for table in sized_tables:
        case = GraphCase(f"{table.slot_count}_rows", table, start=int(table.generate_edges(0)[0][0]))
        benchmark = GraphBenchmark(harness, "sizes", case)
        for function in functions:
            measured = benchmark.measure_function(
                function, harness.select_devices("cpu", "gpu", "auto"), references=["scipy"]
            )
            if len(measured) == 3:
                labels = {
                    "suite": "sizes",
                    "case": case.name,
                    "function": function,
                    "implementation": "auto/best",
                }
                harness.report.add_measurement(
                    labels,
                    warm=_compute_auto_slowdown(measured, "query_ms"),
                    new=_compute_auto_slowdown(measured, "first_ms"),
                )


def _compute_auto_slowdown(measured, time):
    return measured["auto"][time] / min(measured["cpu"][time], measured["gpu"][time])
