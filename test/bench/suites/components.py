"""Strong and weak components on each shape."""

from data.edge_tables import EdgeTable
from data.shapes import STANDARD_SHAPES
from graph_benchmark import GraphBenchmark
from graph_case import GraphCase
from harness import select_names

FUNCTIONS = ("scc", "wcc")


def list_tables(options):
    return [EdgeTable(shape, options.scale) for shape in options.shapes or STANDARD_SHAPES]


def run_suite(harness):
    for table in list_tables(harness.options):
        benchmark = GraphBenchmark(harness, "components", GraphCase(table.shape_name, table))
        for function in select_names(FUNCTIONS, harness.options.functions):
            benchmark.measure_function(function, harness.select_devices("auto"))
