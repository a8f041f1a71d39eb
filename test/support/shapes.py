"""Graph generators. Each takes a random generator and an approximate node count, and returns an array of edges."""

import numpy as np


def make_edges(source, target):
    return np.column_stack([np.ravel(source), np.ravel(target)])


def generate_uniform(rng, node_count):
    return rng.integers(node_count, size=(4 * node_count, 2))


def generate_critical(rng, node_count):
    """About one edge per node: the percolation threshold, where components have all sizes."""
    return rng.integers(node_count, size=(node_count + node_count // 5, 2))


def generate_rmat(rng, node_count):
    bits = int(node_count).bit_length() - 1
    quadrant = rng.choice(4, size=(6 * node_count, bits), p=[0.57, 0.19, 0.19, 0.05])
    bit_values = 1 << np.arange(bits)
    return make_edges((quadrant >> 1) @ bit_values, (quadrant & 1) @ bit_values)


def generate_chain(_rng, node_count):
    return make_edges(np.arange(node_count - 1), np.arange(1, node_count))


def generate_ring(_rng, node_count):
    return make_edges(np.arange(node_count), (np.arange(node_count) + 1) % node_count)


def generate_linked_rings(rng, node_count):
    """A chain of small cycles, which trimming cannot remove and one search splits only in two."""
    last = np.unique(rng.integers(1, node_count, size=node_count // 3))
    return np.vstack([generate_chain(rng, node_count), make_edges(last[1:], last[:-1] + 1)])


def generate_lattice(rng, node_count):
    """A grid whose edges have a random direction."""
    side = int(node_count**0.5)
    grid = np.arange(side * side).reshape(side, side)
    edges = np.vstack([make_edges(grid[:, :-1], grid[:, 1:]), make_edges(grid[:-1], grid[1:])])
    return np.where(rng.random((len(edges), 1)) < 0.5, edges, edges[:, ::-1])


def generate_roads(rng, node_count):
    """A grid with missing edges, mostly bidirectional."""
    edges = generate_lattice(rng, node_count)
    edges = edges[rng.random(len(edges)) < 0.65]
    return np.vstack([edges, edges[rng.random(len(edges)) < 0.8, ::-1]])


def generate_citations(rng, node_count):
    """Nearly acyclic: edges lead to older nodes, and a few have a reverse edge."""
    source = rng.integers(1, node_count, size=4 * node_count)
    edges = make_edges(source, (source * rng.random(len(source)) ** 0.1).astype(int))
    return np.vstack([edges, edges[: max(2, node_count // 200), ::-1]])


def generate_hubs(rng, node_count):
    """Two nodes are incident to nearly every edge."""
    leaves = np.arange(2, node_count)
    returning_leaves = leaves[rng.random(len(leaves)) < 0.3]
    return np.vstack(
        [
            make_edges(0 * leaves, leaves),
            make_edges(returning_leaves, 0 * returning_leaves),
            make_edges(leaves, 0 * leaves + 1),
        ]
    )


def generate_forest(rng, node_count):
    child = np.arange(1, node_count)
    edges = make_edges((child * rng.random(node_count - 1)).astype(int), child)
    return edges[rng.random(node_count - 1) < 0.95]


def generate_self_loops_and_duplicates(rng, node_count):
    """Self-loops and duplicate edges, which must not prevent trimming a node."""
    edges = generate_critical(rng, node_count)
    self_loop_nodes = rng.integers(node_count, size=node_count // 2)
    return np.vstack([edges, edges[::2], edges[::3], make_edges(self_loop_nodes, self_loop_nodes)])


def generate_diamonds(_rng, node_count):
    """The number of paths doubles at every diamond."""
    top = np.arange(0, node_count - 3, 3)
    return np.vstack([make_edges(top + a, top + b) for a, b in [(0, 1), (0, 2), (1, 3), (2, 3)]])


SHAPES = {
    shape.__name__.removeprefix("generate_"): shape
    for shape in (
        generate_uniform,
        generate_critical,
        generate_rmat,
        generate_chain,
        generate_ring,
        generate_linked_rings,
        generate_lattice,
        generate_roads,
        generate_citations,
        generate_hubs,
        generate_forest,
        generate_self_loops_and_duplicates,
        generate_diamonds,
    )
}

# Each returns the new index of every node.
NUMBERINGS = {
    "natural": lambda _rng, node_count: np.arange(node_count),
    "reversed": lambda _rng, node_count: np.arange(node_count)[::-1],
    "shuffled": lambda rng, node_count: rng.permutation(node_count),
    "descending_then_ascending": lambda _rng, node_count: np.concatenate(
        [np.arange(0, node_count, 2)[::-1], np.arange(1, node_count, 2)]
    ),
}


def renumber_densely(edges):
    """Renumbers the nodes from 0 without gaps, keeping their order."""
    return np.unique(edges.ravel(), return_inverse=True)[1].reshape(-1, 2)


def generate_graph(rng, shape, node_count, numbering):
    edges = renumber_densely(SHAPES[shape](rng, node_count))
    return NUMBERINGS[numbering](rng, edges.max() + 1)[edges]
