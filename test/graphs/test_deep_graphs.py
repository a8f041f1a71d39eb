"""Searches of thousands of levels, which renumber the nodes and fall back from the GPU to the CPU."""

import numpy as np
import pytest

from support.graph_checks import LoadedGraph
from support.modes import run_in_modes, run_on_both_devices
from support.seeds import create_rng
from support.shapes import generate_diamonds, generate_linked_rings


def generate_closed_diamonds(rng, node_count):
    """One long cycle, with a tie at every third node."""
    edges = generate_diamonds(rng, node_count)
    return np.vstack([edges, [[edges.max(), 0]]])


def load_shuffled_graph(db, shape, node_count, key_type="serial"):
    """Returns the graph and its start node."""
    rng = create_rng("deep", shape.__name__, node_count)
    edges = shape(rng, node_count)
    ids = rng.permutation(edges.max() + 1)
    return LoadedGraph(db, rng, ids[edges], key_type), int(ids[0])


def check_deep_searches(graph, start, direction):
    graph.check_structure()
    graph.check_bfs([start], direction)
    graph.check_shortest_paths([start], direction)


@run_in_modes("cpu-small", "gpu-small")
@pytest.mark.parametrize(
    "shape, key_type, direction",
    [
        (generate_diamonds, "text", "out"),
        (generate_closed_diamonds, "numeric", "in"),
        (generate_linked_rings, "bigint", "both"),
    ],
)
def test_ties_are_broken_by_the_smallest_key(db, shape, key_type, direction):
    check_deep_searches(*load_shuffled_graph(db, shape, 12_000, key_type), direction)


@run_in_modes("cpu-small", "gpu-small")
@pytest.mark.parametrize("max_depth", [2047, 2048, 2049, 5000])
def test_max_depth_around_the_restart_level(db, max_depth):
    graph, start = load_shuffled_graph(db, generate_diamonds, 12_000)
    graph.check_bfs([start], "out", max_depth)


@run_on_both_devices
def test_a_graph_too_large_for_the_cache(db):
    check_deep_searches(*load_shuffled_graph(db, generate_closed_diamonds, 300_000), "out")
