"""Reference results for every graph function, on an array of edges over the nodes 0 to n - 1."""

from collections import deque

import numpy as np
from scipy.sparse import csgraph, csr_matrix

from support.caching import cache_recent_results


def build_adjacency_matrix(edges, weights=None):
    node_count = edges.max() + 1
    values = np.ones(len(edges)) if weights is None else weights
    return csr_matrix((values, (edges[:, 0], edges[:, 1])), shape=(node_count, node_count))


def list_successors(edges, node_count):
    """The distinct successors of each node, in ascending order."""
    matrix = csr_matrix((np.ones(len(edges)), (edges[:, 0], edges[:, 1])), shape=(node_count, node_count))
    matrix.sort_indices()
    offsets, targets = matrix.indptr.tolist(), matrix.indices.tolist()
    return [targets[start:end] for start, end in zip(offsets, offsets[1:])]


def make_rows(*columns):
    return list(zip(*(column.tolist() for column in columns)))


@cache_recent_results
def compute_representatives(edges, connection):
    """The smallest node of each node's component."""
    _, labels = csgraph.connected_components(build_adjacency_matrix(edges), connection=connection)
    return np.unique(labels, return_index=True)[1][labels]


def compute_components(edges, connection):
    labels = compute_representatives(edges, connection)
    return make_rows(np.arange(len(labels)), labels, np.bincount(labels)[labels])


def split_edges_by_component(edges):
    """Returns the strong component labels, the edges within components, and the label pairs of the others."""
    labels = compute_representatives(edges, "strong")
    is_internal = labels[edges[:, 0]] == labels[edges[:, 1]]
    return labels, edges[is_internal], labels[edges[~is_internal]]


def compute_condensation(edges):
    labels, _, label_pairs = split_edges_by_component(edges)
    codes, counts = np.unique(label_pairs[:, 0] * len(labels) + label_pairs[:, 1], return_counts=True)
    return make_rows(*np.divmod(codes, len(labels)), counts)


@cache_recent_results
def compute_toposort(edges):
    labels, internal_edges, label_pairs = split_edges_by_component(edges)
    successors = list_successors(label_pairs, len(labels))
    in_degrees, levels = [0] * len(labels), [0] * len(labels)
    for targets in successors:
        for target in targets:
            in_degrees[target] += 1
    ready = [component for component in np.unique(labels).tolist() if not in_degrees[component]]
    while ready:
        component = ready.pop()
        for successor in successors[component]:
            levels[successor] = max(levels[successor], levels[component] + 1)
            in_degrees[successor] -= 1
            if not in_degrees[successor]:
                ready.append(successor)
    is_cyclic = np.isin(labels, labels[internal_edges[:, 0]])
    return make_rows(np.arange(len(labels)), labels, np.array(levels)[labels], is_cyclic)


def find_first_shortest_cycle(successors, start):
    """BFS over sorted successor lists visits paths in order of length, then lexicographically."""
    parent, queue = {start: None}, deque([start])
    while start not in successors[node := queue.popleft()]:
        for successor in successors[node]:
            if successor not in parent:
                parent[successor] = node
                queue.append(successor)
    cycle = []
    while node is not None:
        cycle.append(node)
        node = parent[node]
    return cycle[::-1]


@cache_recent_results
def compute_cycles(edges):
    labels, internal_edges, _ = split_edges_by_component(edges)
    successors = list_successors(internal_edges, len(labels))
    return [
        (component, step, node)
        for component in np.unique(labels[internal_edges[:, 0]]).tolist()
        for step, node in enumerate(find_first_shortest_cycle(successors, component))
    ]


@cache_recent_results
def compute_shortest_paths(edges, weights, starts, direction):
    """Ties in distance are broken by hop count, then by parent. `weights` must be multiples of 0.5."""
    assert (weights % 0.5 == 0).all()
    node_count = int(edges.max()) + 1
    edges = np.vstack([edges] * (direction != "in") + [edges[:, ::-1]] * (direction != "out"))
    # One exact number orders paths by (distance, hop count), since a path has fewer hops than `scale`.
    scale = node_count + 1
    costs = np.resize(2.0 * weights * scale + 1, len(edges))
    # A virtual root has an edge to each start.
    root, starts = node_count, np.unique(starts)
    sources, targets = np.append(edges[:, 0], np.full(len(starts), root)), np.append(edges[:, 1], starts)
    costs = np.append(costs, np.ones(len(starts)))
    # A sparse matrix sums duplicate entries, so only the minimum cost of each edge is kept.
    order = np.argsort(costs)
    kept = order[np.unique((sources * scale + targets)[order], return_index=True)[1]]
    matrix = csr_matrix((costs[kept], (sources[kept], targets[kept])), shape=(scale, scale))
    path_costs = csgraph.dijkstra(matrix, indices=root)

    is_tight = path_costs[sources] + costs == path_costs[targets]
    parents = np.full(node_count, root)
    np.minimum.at(parents, targets[is_tight], sources[is_tight])
    nodes = np.flatnonzero(np.isfinite(path_costs[:root]))
    return make_rows(nodes, path_costs[nodes] // scale / 2, np.where(parents == root, None, parents)[nodes])


def compute_bfs(edges, starts, direction, max_depth=None):
    reached = compute_shortest_paths(edges, np.ones(len(edges)), starts, direction)
    return [row for row in reached if max_depth is None or row[1] <= max_depth]


@cache_recent_results
def compute_pagerank(edges, damping=0.85, iteration_count=200, weights=None):
    matrix = build_adjacency_matrix(edges, weights)
    node_count, transpose = matrix.shape[0], matrix.T.tocsr()
    out_weights = np.asarray(matrix.sum(axis=1)).ravel()
    dangling_nodes, divisors = np.flatnonzero(out_weights == 0), np.where(out_weights > 0, out_weights, 1)
    ranks = np.full(node_count, 1 / node_count)
    for _ in range(iteration_count):
        incoming_sums = transpose @ (ranks / divisors) + ranks[dangling_nodes].sum() / node_count
        ranks = (1 - damping) / node_count + damping * incoming_sums
    return ranks
