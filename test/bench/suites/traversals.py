"""The other graph functions. Searches start from the node with most outgoing edges."""

from itertools import groupby

import numpy as np

from data.edge_tables import EdgeTable
from graph_benchmark import GraphBenchmark
from graph_case import GraphCase
from harness import select_names
from processes import CPU_COUNT, run_in_parallel

FUNCTIONS = ("bfs", "cycles", "toposort", "condense", "pagerank", "shortest_paths")
SHAPES = ("rmat22", "citations", "road", "chain", "ring")
# Each level of these has one node, so `auto` is compared with `cpu`.
PATH_SHAPES = ("chain", "ring")


def _list_cases(options):
    for shape in options.shapes or SHAPES:
        for function in select_names(FUNCTIONS, options.functions):
            layout = "weighted" if function == "shortest_paths" else "unweighted"
            yield EdgeTable(shape, options.scale, layout=layout), function


def _count_out_degrees(table, batches):
    sources = np.concatenate([table.generate_edges(batch)[0] for batch in batches])
    return np.bincount(sources, minlength=table.shape.id_count).astype(np.int32)


def find_start_node(table):
    if table.shape_name in PATH_SHAPES:
        return int(table.renumber_nodes(np.zeros(1, np.uint32))[0])
    partitions = [
        (table, range(core, table.batch_count, CPU_COUNT))
        for core in range(min(CPU_COUNT, table.batch_count))
    ]
    return int(sum(run_in_parallel(_count_out_degrees, partitions)).argmax())


def list_tables(options):
    return [table for table, _ in _list_cases(options)]


def run_suite(harness):
    starts = {}
    for table, cases in groupby(_list_cases(harness.options), key=lambda item: item[0]):
        shape = table.shape_name
        if shape not in starts:
            starts[shape] = find_start_node(table)
        benchmark = GraphBenchmark(harness, "traversals", GraphCase(shape, table, starts[shape]))
        against_cpu = shape in PATH_SHAPES and harness.has_gpu
        for _, function in cases:
            benchmark.measure_function(
                function,
                harness.select_devices("cpu", "auto") if against_cpu else harness.select_devices("auto"),
            )
