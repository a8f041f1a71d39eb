"""Routes and distances by their definitions, from one serial Dijkstra search for each start."""

import heapq
import math
from collections import defaultdict

from support.caching import cache_recent_results


def list_adjacency(rows, direction):
    """`rows` are (id, source, target, length)."""
    adjacency = defaultdict(list)
    for edge_id, source, target, length in rows:
        if direction != "in":
            adjacency[source].append((target, length, edge_id))
        if direction != "out":
            adjacency[target].append((source, length, edge_id))
    return adjacency


def compute_tree(adjacency, start):
    """Maps each reached node to (distance, step, parent, cost, edge_id), the smallest such tuple."""
    tree, heap = {}, [(0, 0, None, None, False, None, start)]
    while heap:
        distance, step, parent, cost, _, edge_id, node = heapq.heappop(heap)
        if node not in tree:
            tree[node] = (distance, step, parent, cost, edge_id)
            for successor, length, next_id in adjacency[node]:
                if successor not in tree:
                    label = (distance + length, step + 1, node, length, next_id is None, next_id, successor)
                    heapq.heappush(heap, label)
    return tree


@cache_recent_results
def compute_trees(rows, starts, direction):
    adjacency = list_adjacency(rows, direction)
    return {start: compute_tree(adjacency, start) for start in starts}


def list_route_rows(trees, targets):
    rows = []
    for start, tree in trees.items():
        for target in set(targets) & tree.keys():
            node = target
            while node is not None:
                distance, step, parent, cost, edge_id = tree[node]
                rows.append((start, target, step, node, edge_id, cost, distance))
                node = parent
    return sorted(rows)


def list_distance_rows(trees, targets=None, max_distance=None, nearest=False):
    limit = math.inf if max_distance is None else max_distance
    rows = [
        (start, node, tree[node][0])
        for start, tree in trees.items()
        for node in (tree if targets is None else set(targets) & tree.keys())
        if tree[node][0] <= limit
    ]
    if nearest:
        rows = {row[1]: row for row in sorted(rows, key=lambda row: (row[2], row[0]), reverse=True)}.values()
    return sorted(rows)
