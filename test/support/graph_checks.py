"""Loads a generated graph and compares each function's rows with the oracle's."""

import numpy as np

from support import graph_oracles as oracle
from support.keys import KEY_TYPES
from support.session import format_csv_field, format_named_arguments, format_sql_value

DIRECTIONS = ("out", "in", "both")


def assert_same_rows(actual, expected, description):
    """Reports the first difference: pytest's own diff of long lists takes minutes."""
    if actual != expected:
        first = next((pair for pair in zip(actual, expected) if pair[0] != pair[1]), None)
        raise AssertionError(
            f"{description}: {len(actual)} rows, expected {len(expected)}; first difference (actual, expected): {first}"
        )


class LoadedGraph:
    def __init__(self, db, rng, edges, key_type="serial"):
        self.db, self.rng, self.edges = db, rng, edges
        self.key_type = KEY_TYPES[key_type]
        self.keys = self.key_type.generate_keys(rng, int(edges.max()) + 1)
        self.key_type_argument = (
            f", key_type => NULL::{self.key_type.output_type}" if self.key_type.output_type else ""
        )
        # Few distinct weights, exact in binary and with zeros, make many ties and zero-weight cycles.
        self.weights = rng.choice([0, 0.5, 1, 1, 2, 3, 40], size=len(edges))
        fields = [format_csv_field(key) for key in self.keys]
        rows = zip(*edges.T.tolist(), self.weights.tolist())
        text = "".join(f"{fields[source]},{fields[target]},{weight}\n" for source, target, weight in rows)
        column_type = self.key_type.column_type
        db.load_csv("edges", f"source {column_type}, target {column_type}, weight float8", text, "")

    def assert_result_equals(self, call, expected, key_columns):
        columns = [
            [None if node is None else self.keys[node] for node in column] if i in key_columns else column
            for i, column in enumerate(zip(*expected))
        ]
        assert_same_rows(self.db.call_function(call), list(zip(*columns)), call)

    def check_components(self):
        self.assert_result_equals(
            f"gpu_scc('edges'{self.key_type_argument})",
            oracle.compute_components(self.edges, "strong"),
            (0, 1),
        )
        self.assert_result_equals(
            f"gpu_wcc('edges'{self.key_type_argument})", oracle.compute_components(self.edges, "weak"), (0, 1)
        )

    def check_structure(self):
        self.assert_result_equals(
            f"gpu_condense('edges'{self.key_type_argument})", oracle.compute_condensation(self.edges), (0, 1)
        )
        self.assert_result_equals(
            f"gpu_toposort('edges'{self.key_type_argument})", oracle.compute_toposort(self.edges), (0, 1)
        )
        self.assert_result_equals(
            f"gpu_cycles('edges'{self.key_type_argument})", oracle.compute_cycles(self.edges), (0, 2)
        )

    def format_search_arguments(self, starts, direction):
        array = f"{format_sql_value([self.keys[start] for start in starts])}::{self.key_type.output_type or 'bigint'}[]"
        return f"'edges', {array}, direction => '{direction}'"

    def check_bfs(self, starts, direction, max_depth=None):
        call = f"gpu_bfs({self.format_search_arguments(starts, direction)}{format_named_arguments({'max_depth': max_depth})})"
        self.assert_result_equals(call, oracle.compute_bfs(self.edges, starts, direction, max_depth), (0, 2))

    def check_shortest_paths(self, starts, direction):
        call = f"gpu_shortest_paths({self.format_search_arguments(starts, direction)})"
        self.assert_result_equals(
            call, oracle.compute_shortest_paths(self.edges, self.weights, starts, direction), (0, 2)
        )

    def check_pagerank(self, damping=0.85, max_iterations=None):
        options = format_named_arguments({"damping": damping, "max_iterations": max_iterations})
        for source, weights in [("edges", self.weights), ("SELECT source, target FROM edges", None)]:
            nodes, ranks, converged = zip(
                *self.db.call_function(f"gpu_pagerank('{source}'{self.key_type_argument}{options})")
            )
            assert_same_rows(list(nodes), self.keys, "gpu_pagerank")
            expected = oracle.compute_pagerank(self.edges, damping, max_iterations or 200, weights)
            assert np.abs(ranks - expected).sum() < 1e-8
            assert abs(sum(ranks) - 1) < 1e-10
            assert max_iterations or all(converged)

    def draw_starts(self):
        """Taken from the edges, so that hubs are likely."""
        return self.rng.choice(self.edges[:, 0], size=self.rng.choice([1, 1, 3])).tolist()

    def check_all_functions(self):
        self.check_components()
        self.check_structure()
        self.check_bfs(self.draw_starts(), self.rng.choice(DIRECTIONS))
        self.check_shortest_paths(self.draw_starts(), self.rng.choice(DIRECTIONS))
        self.check_pagerank()
