"""group_by on graphs, against the same rows as one graph. At --scale=1 there are 10M edges."""

from dataclasses import dataclass

import numpy as np

from checksums import MISMATCH
from data.counter_rng import generate_random_below, permute_values
from data.record_tables import BatchedTable
from harness import select_names
from timing import time_call, time_query

EDGES_PER_GROUP = 100
EDGES_PER_NODE = 2
FUNCTIONS = {
    "scc": "max(node), max(component), max(size)",
    "wcc": "max(node), max(component), max(size)",
    "toposort": "max(node), max(component), max(level)",
    "pagerank": "max(node), max(rank)",
    "kcore": "max(node), max(core)",
    "triangles": "max(node), max(triangles)",
    "bridges": "max(source), max(target)",
    "spanning_forest": "max(source), max(target)",
}
# The sizes of the groups, and whether each numbers its own nodes from 0.
CASES = {"equal": ("equal", False), "unequal": ("unequal", False), "own_ids": ("unequal", True)}


@dataclass(frozen=True)
class GroupTable(BatchedTable):
    """Unequal sizes fall with the square of the rank, so one group has half the edges."""

    sizes: str
    has_own_ids: bool

    columns = "source bigint, target bigint, tenant bigint"

    @property
    def name(self):
        return f"groups_{self.sizes}_{int(self.has_own_ids)}_{self.row_count}"

    def generate_rows(self, batch):
        edges = self.list_ids(batch)
        if self.sizes == "equal":
            ends = np.arange(EDGES_PER_GROUP, self.row_count + EDGES_PER_GROUP, EDGES_PER_GROUP)
        else:
            ends = np.cumsum(4 + self.row_count // 2 // np.arange(1, self.row_count // 4) ** 2)
        starts = np.concatenate([[0], ends]) // EDGES_PER_NODE
        groups = np.searchsorted(ends, edges, "right")
        endpoints = [generate_random_below(np.diff(starts)[groups], edges, stream) for stream in (1, 2)]
        if not self.has_own_ids:
            endpoints = [permute_values(starts[groups] + nodes, int(starts[-1])) for nodes in endpoints]
        return [*endpoints, groups]


def _list_cases(options):
    row_count = int(10e6 * options.scale)
    return {case: CASES[case] + (row_count,) for case in select_names(CASES, options.cases)}


def list_tables(options):
    return [
        GroupTable(row_count, sizes, has_own_ids)
        for sizes, own_ids, row_count in _list_cases(options).values()
        for has_own_ids in {False, own_ids}
    ]


def _measure_function(harness, labels, table, union):
    """`union` has the same graphs, with node ids that no two groups share."""
    function, columns = labels["function"], FUNCTIONS[labels["function"]]
    calls = f"gpu_{function}('{table.name}', group_by => 'tenant')", f"gpu_{function}('{union.name}')"
    with time_call(harness, labels["implementation"], f"SELECT {columns} FROM {calls[0]}") as (
        session,
        metrics,
    ):
        one_graph_ms = time_query(session, harness.options.repeats, f"SELECT {columns} FROM {calls[1]}")
        grouped_count, union_count = (session.fetch_row(f"SELECT count(*) FROM {call}") for call in calls)
        harness.report.add_measurement(
            labels,
            **metrics,
            one_graph_ms=one_graph_ms,
            ratio=metrics["query_ms"] / one_graph_ms,
            check="ok (row count)" if grouped_count == union_count else MISMATCH,
        )


def run_suite(harness):
    for case, (sizes, has_own_ids, row_count) in _list_cases(harness.options).items():
        table, union = GroupTable(row_count, sizes, has_own_ids), GroupTable(row_count, sizes, False)
        harness.prepare_tables([table, union])
        for function in select_names(FUNCTIONS, harness.options.functions):
            for device in harness.select_devices("auto"):
                labels = {"suite": "groups", "case": case, "function": function, "implementation": device}
                with harness.report.catch_errors(labels):
                    _measure_function(harness, labels, table, union)
