"""Communities, cores and triangles. `--shapes=star,clique,chain,bipartite,clusters` are the degenerate shapes."""

import math
from importlib.util import find_spec

import numpy as np

from checksums import compute_array_checksum
from data.edge_tables import EdgeTable
from graph_benchmark import GraphBenchmark
from graph_case import GraphCase
from harness import select_names
from processes import run_in_child
from references import structure_graphs

FUNCTIONS = ("communities", "kcore", "triangles")
SHAPES = ("planted", "rmat22", "road")


class StructureBenchmark(GraphBenchmark):
    def _measure_product(self, device):
        metrics = super()._measure_product(device)
        if self.function != "communities":
            return metrics
        with self._open_session(device) as session:
            call = self.case.format_call(self.function)
            modularity = session.fetch_row(f"SELECT modularity FROM {call} LIMIT 1")["modularity"]
        return {"query_ms": metrics["query_ms"], "modularity": f"{modularity:.5f}"} | metrics

    def _measure_library(self, reference):
        if reference == "scipy" and self.function == "communities":
            metrics, columns = self._verify_partition()
        else:
            solve = getattr(structure_graphs, f"run_{reference}")
            metrics, columns = run_in_child(
                self.harness.options.timeout, solve, self.function, self.case.table
            )
        with self._open_session() as session:
            sums = columns and compute_array_checksum(session, columns, self.types, self.signature.identity)
        return metrics | {"checksum": sums}

    def _verify_partition(self):
        """No reference finds the same partition. Its columns equal gpugraph's if every community is connected."""
        with self._open_session() as session:
            result = session.fetch_row(f"""SELECT array_agg(community ORDER BY node) AS communities,
                max(modularity) AS modularity FROM {self.case.format_call(self.function)}""")
        modularity, columns = structure_graphs.split_communities(
            self.case.table, np.array(result["communities"])
        )
        if not math.isclose(result["modularity"], modularity, abs_tol=1e-9):
            raise ValueError(f"the modularity is {result['modularity']}, expected {modularity}")
        return {"modularity": f"{modularity:.5f}"}, columns


def list_tables(options):
    shapes = (options.shapes or SHAPES) if select_names(FUNCTIONS, options.functions) else ()
    return [EdgeTable(shape, options.scale) for shape in shapes]


def run_suite(harness):
    references = ["scipy", "igraph"] if find_spec("igraph") else ["scipy"]
    for table in list_tables(harness.options):
        benchmark = StructureBenchmark(harness, "communities", GraphCase(table.shape_name, table))
        for function in select_names(FUNCTIONS, harness.options.functions):
            benchmark.measure_function(function, harness.select_devices("auto"), references)
