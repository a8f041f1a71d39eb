"""SciPy and NumPy: the reference results for the graph functions."""

from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graph_functions import PAGERANK_ITERATIONS

NO_VALUE = np.iinfo(np.int64).max


class Edges:
    def __init__(self, table, start):
        self.source, self.target, *self.weight = table.generate_columns()
        self.id_count, self.start = table.shape.id_count, start

    @cached_property
    def nodes(self):
        present = np.zeros(self.id_count, bool)
        present[self.source] = present[self.target] = True
        return np.flatnonzero(present)

    def build_matrix(self, source, target, values=None):
        values = np.ones(source.size) if values is None else values
        return sparse.csr_matrix((values, (source, target)), shape=(self.id_count, self.id_count))

    def compute_labels(self, connection):
        return csgraph.connected_components(
            self.build_matrix(self.source, self.target), connection=connection
        )[1]

    def compute_group_minimums(self, groups, values):
        result = np.full(self.id_count, NO_VALUE)
        np.minimum.at(result, groups, values)
        return result

    def compute_representatives(self, labels):
        return self.compute_group_minimums(labels, np.arange(self.id_count))[labels]

    def select_rows(self, nodes, **columns):
        return {"node": nodes} | {name: column[nodes] for name, column in columns.items()}


def _run_components(connection, edges):
    labels = edges.compute_labels(connection)
    return lambda: edges.select_rows(
        edges.nodes, component=edges.compute_representatives(labels), size=np.bincount(labels)[labels]
    )


run_scc, run_wcc = partial(_run_components, "strong"), partial(_run_components, "weak")


def _count_hops(edges, source, target, starts):
    hops = csgraph.dijkstra(
        edges.build_matrix(source, target), indices=starts, unweighted=True, min_only=True
    )
    return np.where(np.isfinite(hops), hops, -1).astype(np.int64)


def _build_condensation(edges):
    component = edges.compute_representatives(edges.compute_labels("strong"))
    source, target = component[edges.source], component[edges.target]
    is_inter_component = source != target
    return (
        component,
        is_inter_component,
        edges.build_matrix(source[is_inter_component], target[is_inter_component]),
    )


def run_bfs(edges):
    depth = _count_hops(edges, edges.source, edges.target, edges.start)
    return lambda: edges.select_rows(np.flatnonzero(depth >= 0), depth=depth)


def run_shortest_paths(edges):
    # A sparse matrix sums duplicate entries, so only the minimum weight of each edge is kept.
    order = np.argsort(edges.weight[0], kind="stable")
    min_weight_edges = order[
        np.unique((edges.source * edges.id_count + edges.target)[order], return_index=True)[1]
    ]
    matrix = edges.build_matrix(
        edges.source[min_weight_edges], edges.target[min_weight_edges], edges.weight[0][min_weight_edges]
    )
    distance = csgraph.dijkstra(matrix, indices=edges.start)
    return lambda: edges.select_rows(np.flatnonzero(np.isfinite(distance)), distance=distance)


def run_condense(edges):
    pairs = _build_condensation(edges)[2].tocoo()
    return lambda: {"source": pairs.row, "target": pairs.col, "edges": pairs.data.astype(np.int64)}


def run_toposort(edges):
    component, is_inter_component, dag = _build_condensation(edges)
    offsets, targets = dag.indptr.tolist(), dag.indices.tolist()
    in_degrees = np.bincount(dag.indices, minlength=edges.id_count)
    ready, in_degrees, level = (
        np.flatnonzero(in_degrees == 0).tolist(),
        in_degrees.tolist(),
        [0] * edges.id_count,
    )
    for node in ready:
        for target in targets[offsets[node] : offsets[node + 1]]:
            in_degrees[target] -= 1
            if not in_degrees[target]:
                level[target] = level[node] + 1
                ready.append(target)
    cyclic = np.bincount(component[edges.source[~is_inter_component]], minlength=edges.id_count) > 0
    return lambda: edges.select_rows(
        edges.nodes, component=component, level=np.array(level)[component], cyclic=cyclic[component]
    )


def run_cycles(edges):
    component, is_inter_component, _ = _build_condensation(edges)
    source, target = edges.source[~is_inter_component], edges.target[~is_inter_component]
    roots = np.unique(component[source])
    if not roots.size:
        return lambda: {"component": roots, "step": roots, "node": roots}
    hops_to_root = _count_hops(edges, target, source, roots)
    # The smallest of the successors that are nearest to the root.
    successor = (
        edges.compute_group_minimums(source, hops_to_root[target] * edges.id_count + target) % edges.id_count
    ).tolist()
    rows = []
    for root in roots.tolist():
        step, node = 0, root
        while step == 0 or node != root:
            rows.append((root, step, node))
            step, node = step + 1, successor[node]
    return lambda: dict(zip(("component", "step", "node"), np.array(rows).T, strict=True))


def run_pagerank(edges, damping=0.85):
    inward, degree = (
        edges.build_matrix(edges.target, edges.source),
        np.bincount(edges.source, minlength=edges.id_count),
    )
    uniform_rank = np.zeros(edges.id_count)
    uniform_rank[edges.nodes] = 1 / edges.nodes.size
    rank = uniform_rank
    for _ in range(PAGERANK_ITERATIONS):
        propagated_rank = damping * (inward @ (rank / np.maximum(degree, 1)))
        rank = propagated_rank + (1 - propagated_rank.sum()) * uniform_rank
    return lambda: edges.select_rows(edges.nodes, rank=rank)
