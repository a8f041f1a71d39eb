"""Bridges, articulation points, spanning forests, reach counts and betweenness.

igraph is timed with its simple graph already built. It searches from every node for reach counts and betweenness, so
those are compared on small graphs. Their large cases are verified only by --references=cpu beside a GPU.
"""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from checksums import compute_array_checksum
from data.edge_tables import EdgeTable
from graph_benchmark import GraphBenchmark
from graph_case import GraphCase
from harness import select_names
from processes import run_in_child
from references import time_function

FUNCTIONS = ("bridges", "articulation_points", "spanning_forest", "betweenness", "reach_counts")
SHAPES = ("planted", "rmat22", "road")
SAMPLE_COUNT = 64
MAX_SMALL_SCALE = 0.0002
REACH_SCALE_FACTOR = 0.1  # 1M nodes of citations at full scale


@dataclass
class StructureCase(GraphCase):
    has_reference: bool = True
    extra_arguments: str = ""

    @property
    def graph_name(self):
        """Results are comparable only with equal weights and arguments."""
        return self.table.name + self.extra_arguments

    def format_call(self, function):
        return f"{super().format_call(function).removesuffix(')')}{self.extra_arguments})"


def _solve_with_igraph(function, table):
    module = import_module("references.igraph_graphs")
    solve, convert_result = getattr(module, f"prepare_{function}")(module.Edges(table, 0))
    elapsed, result = time_function(solve)
    return elapsed, convert_result(result)


class StructureBenchmark(GraphBenchmark):
    def _measure_library(self, _):
        elapsed, result = run_in_child(
            self.harness.options.timeout, _solve_with_igraph, self.function, self.case.table
        )
        with self._open_session() as session:
            checksum = compute_array_checksum(session, result, self.types, self.signature.identity)
        return {"query_ms": elapsed, "checksum": checksum}


def _list_function_cases(function, shape, scale):
    small_scale = min(scale, MAX_SMALL_SCALE)
    if function == "betweenness":
        arguments = f", samples => {SAMPLE_COUNT}"
        yield StructureCase(
            f"{shape}/sampled", EdgeTable(shape, scale), has_reference=False, extra_arguments=arguments
        )
        yield StructureCase(f"{shape}/small", EdgeTable(shape, small_scale))
        yield StructureCase(f"{shape}/small_weighted", EdgeTable(shape, small_scale, layout="weighted"))
    elif function == "reach_counts":
        large_scale = max(scale * REACH_SCALE_FACTOR, small_scale)
        yield StructureCase(shape, EdgeTable(shape, large_scale), has_reference=large_scale == small_scale)
        yield StructureCase(f"{shape}/small", EdgeTable(shape, small_scale))
    else:
        layout = "weighted" if function == "spanning_forest" else "unweighted"
        yield StructureCase(shape, EdgeTable(shape, scale, layout=layout))


def _list_cases(options):
    for function in select_names(FUNCTIONS, options.functions):
        for shape in options.shapes or (["citations"] if function == "reach_counts" else SHAPES):
            for case in _list_function_cases(function, shape, options.scale):
                yield function, case


def list_tables(options):
    return [case.table for _, case in _list_cases(options)]


def run_suite(harness):
    for function, case in _list_cases(harness.options):
        references = ["igraph"] if case.has_reference and find_spec("igraph") else []
        benchmark = StructureBenchmark(harness, "structure", case)
        benchmark.measure_function(function, harness.select_devices("auto"), references)
