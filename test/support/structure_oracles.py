"""Bridges, articulation points, spanning forests, reach counts and betweenness, from igraph and plain loops.

`edges` is an array of (source, target) rows over the nodes 0 to edges.max().
"""

from collections import Counter

import igraph
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from support.caching import cache_recent_results


def build_graph(edges, direction):
    pairs = edges[:, ::-1] if direction == "in" else edges
    return igraph.Graph(int(edges.max()) + 1, pairs.tolist(), directed=direction != "both")


def compute_bridges(edges, edge_ids):
    multiplicities, pair_ids = Counter(map(tuple, edges.tolist())), {}
    for pair, edge_id in zip(np.sort(edges).tolist(), edge_ids):
        pair_ids.setdefault(tuple(pair), []).append(edge_id)
    graph = build_graph(edges, "both").simplify()
    pairs = sorted(graph.es[index].tuple for index in graph.bridges())
    return [
        (*pair, min(pair_ids[pair], key=lambda edge_id: (edge_id is None, edge_id)))
        for pair in pairs
        if max(multiplicities[pair], multiplicities[pair[::-1]]) == 1
    ]


def compute_articulation_points(edges):
    return [(node,) for node in sorted(build_graph(edges, "both").articulation_points())]


@cache_recent_results
def compute_spanning_forest(edges, weights, edge_ids, maximum):
    """Kruskal's algorithm, since igraph does not specify its ties."""
    rows = [
        (*pair, weight, edge_id) for pair, weight, edge_id in zip(np.sort(edges).tolist(), weights, edge_ids)
    ]
    rows.sort(key=lambda row: (-row[2] if maximum else row[2], *row[:2], row[3] is None, row[3]))
    components = DisjointSet(range(edges.max() + 1))
    return sorted(row for row in rows if components.merge(*row[:2]))


def compute_reach_counts(edges, direction):
    graph = build_graph(edges, direction)
    return list(enumerate(graph.neighborhood_size(order=graph.vcount(), mode="out", mindist=1)))


def compute_betweenness(edges, direction, lengths=None):
    graph = build_graph(edges, direction)
    if lengths is None:
        return graph.simplify().betweenness()
    graph.es["length"] = lengths
    return graph.simplify(combine_edges="min").betweenness(weights="length")


def compute_dependencies(edges, direction, sources):
    """Brandes's recurrence from each source, with exact integers as path counts."""
    neighbors = build_graph(edges, direction).simplify().get_adjlist("out")
    totals = np.zeros(len(neighbors))
    for source in sources:
        order, depths, counts = [source], {source: 0}, Counter({source: 1})
        for node in order:
            for neighbor in neighbors[node]:
                if neighbor not in depths:
                    depths[neighbor] = depths[node] + 1
                    order.append(neighbor)
                if depths[neighbor] == depths[node] + 1:
                    counts[neighbor] += counts[node]
        dependencies = [0.0] * len(neighbors)
        for node in order[:0:-1]:
            dependencies[node] = sum(
                counts[node] / counts[neighbor] * (1 + dependencies[neighbor])
                for neighbor in neighbors[node]
                if depths[neighbor] == depths[node] + 1
            )
        totals += dependencies
    return totals
