"""References for communities, cores and triangles. Each returns its metrics, and result columns or None.

igraph is timed with its graph already built. SciPy is not timed: it verifies.
"""

import random
from importlib import import_module

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from references import time_function


def _number_edges(table):
    """The distinct keys, and the edges as pairs of indexes into them."""
    endpoints = np.column_stack(table.generate_columns()[:2])
    is_used = np.zeros(table.shape.id_count, bool)
    is_used[endpoints] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[endpoints]


def _build_simple_adjacency(edges, node_count):
    sources, targets = edges[edges[:, 0] != edges[:, 1]].T
    directed = sparse.csr_matrix((np.ones(len(sources), bool), (sources, targets)), (node_count, node_count))
    return (directed + directed.T).astype(np.int64)


def run_igraph(function, table):
    keys, edges = _number_edges(table)
    graph = import_module("igraph").Graph(len(keys), edges)
    if function == "communities":
        random.seed(0)  # igraph's generator
        elapsed, clustering = time_function(graph.community_leiden, "modularity")
        return {"query_ms": elapsed, "modularity": f"{graph.modularity(clustering):.5f}"}, None
    graph.simplify()
    if function == "kcore":
        elapsed, cores = time_function(graph.coreness)
        return {"query_ms": elapsed}, {"node": keys, "core": np.array(cores)}
    elapsed, clustering = time_function(graph.transitivity_local_undirected, None, "zero")
    degrees = np.array(graph.degree())
    triangles = np.rint(np.array(clustering) * (degrees * (degrees - 1) // 2)).astype(np.int64)
    return {"query_ms": elapsed}, {"node": keys, "degree": degrees, "triangles": triangles}


def _compute_cores(adjacency):
    cores, core = np.diff(adjacency.indptr).tolist(), 0
    offsets, targets, remaining = adjacency.indptr.tolist(), adjacency.indices.tolist(), range(len(cores))
    while remaining:
        core = min(cores[node] for node in remaining)
        queue = [node for node in remaining if cores[node] == core]
        for node in queue:
            for target in targets[offsets[node] : offsets[node + 1]]:
                if cores[target] > core:
                    cores[target] -= 1
                    if cores[target] == core:
                        queue.append(target)
        remaining = [node for node in remaining if cores[node] > core]
    return np.array(cores)


def _count_triangles(adjacency):
    """With the edges oriented by degree, neither product has the wedges of a hub."""
    order = np.argsort(np.diff(adjacency.indptr))
    oriented = sparse.triu(adjacency[order][:, order], format="csr")
    by_first_and_last = (oriented @ oriented).multiply(oriented)
    by_middle = (oriented.T @ oriented).multiply(oriented)
    counts = by_first_and_last.sum(1).A1 + by_first_and_last.sum(0).A1 + by_middle.sum(1).A1
    return counts[np.argsort(order)]


def run_scipy(function, table):
    keys, edges = _number_edges(table)
    adjacency = _build_simple_adjacency(edges, len(keys))
    if function == "kcore":
        return {}, {"node": keys, "core": _compute_cores(adjacency)}
    degrees = np.diff(adjacency.indptr).astype(np.int64)
    return {}, {"node": keys, "degree": degrees, "triangles": _count_triangles(adjacency)}


def split_communities(table, communities):
    """The connected parts of a partition, and their modularity. `communities` is in the order of the keys."""
    keys, edges = _number_edges(table)
    internal_edges = edges[communities[edges[:, 0]] == communities[edges[:, 1]]]
    _, labels = connected_components(_build_simple_adjacency(internal_edges, len(keys)), directed=False)
    _, min_members, sizes = np.unique(labels, return_index=True, return_counts=True)
    shares = np.bincount(labels[edges.ravel()]) / edges.size
    modularity = len(internal_edges) / len(edges) - shares @ shares
    return modularity, {"node": keys, "community": keys[min_members][labels], "size": sizes[labels]}
