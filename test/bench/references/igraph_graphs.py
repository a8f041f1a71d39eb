"""igraph. A `run_` function is timed with the construction of its graph, and its result is not checked.

A `prepare_` function builds the graph, and returns the function to time and one that converts its result to columns.
"""

import igraph
import numpy as np


class Edges:
    def __init__(self, table, start):
        source, target, *weight = table.generate_columns()
        self.id_count, self.start = table.shape.id_count, start
        self.pairs = np.column_stack([source, target])
        self.weights = weight[0].tolist() if weight else None

    def build_graph(self):
        return igraph.Graph(self.id_count, self.pairs, directed=True)


def _build_condensation(edges):
    return edges.build_graph().connected_components("strong").cluster_graph()


def run_bfs(edges):
    edges.build_graph().bfs(edges.start, "out")


def run_cycles(edges):
    """igraph has no cycle for each component; this is the first step of finding them."""
    edges.build_graph().connected_components("strong")


def run_toposort(edges):
    _build_condensation(edges).topological_sorting()


def run_condense(edges):
    _build_condensation(edges)


def run_shortest_paths(edges):
    edges.build_graph().distances(edges.start, weights=edges.weights, mode="out")


def run_pagerank(edges):
    """Runs to convergence: igraph takes no limit on iterations."""
    edges.build_graph().pagerank()


def _build_dense_graph(edges, is_directed):
    """Returns the simple graph, which keeps the smallest weight of parallel edges, and the key of each node."""
    keys, pairs = np.unique(edges.pairs, return_inverse=True)
    graph = igraph.Graph(keys.size, pairs.reshape(-1, 2), directed=is_directed)
    if edges.weights:
        graph.es["weight"] = edges.weights
    return graph.simplify(combine_edges="min"), keys


def prepare_bridges(edges):
    graph, keys = _build_dense_graph(edges, False)

    def convert_result(indexes):
        pairs = keys[np.array([graph.es[index].tuple for index in indexes], int).reshape(-1, 2)]
        codes, counts = np.unique(edges.pairs @ [edges.id_count, 1], return_counts=True)
        for multipliers in ([edges.id_count, 1], [1, edges.id_count]):
            pairs = pairs[~np.isin(pairs @ multipliers, codes[counts > 1])]
        return {"source": pairs[:, 0], "target": pairs[:, 1]}

    return graph.bridges, convert_result


def prepare_articulation_points(edges):
    graph, keys = _build_dense_graph(edges, False)
    return graph.articulation_points, lambda nodes: {"node": keys[np.array(nodes, int)]}


def prepare_spanning_forest(edges):
    """A fraction of each weight breaks ties by the edge's endpoints."""
    graph, keys = _build_dense_graph(edges, False)
    pairs, weights = keys[np.array(graph.get_edgelist())], np.array(graph.es["weight"])
    distinct_weights = (weights + pairs @ [edges.id_count, 1] / edges.id_count**2).tolist()
    return (
        lambda: graph.spanning_tree(distinct_weights, return_tree=False),
        lambda indexes: {
            "source": pairs[indexes, 0],
            "target": pairs[indexes, 1],
            "weight": weights[indexes],
        },
    )


def prepare_reach_counts(edges):
    graph, keys = _build_dense_graph(edges, True)
    return (
        lambda: graph.neighborhood_size(order=keys.size, mode="out"),
        lambda sizes: {"node": keys, "reach_count": np.array(sizes) - 1},
    )


def prepare_betweenness(edges):
    graph, keys = _build_dense_graph(edges, False)
    return (
        lambda: graph.betweenness(weights="weight" if edges.weights else None),
        lambda values: {"node": keys, "betweenness": np.array(values)},
    )
