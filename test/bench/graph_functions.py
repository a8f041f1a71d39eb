"""How each graph function is called, and what it returns."""

from typing import NamedTuple

KEY = "key"
PAGERANK_ITERATIONS = 20


class GraphFunction(NamedTuple):
    columns: dict
    identity: tuple = ("node",)
    arguments: str = ""

    def get_column_types(self, key_type):
        return {name: key_type if kind == KEY else kind for name, kind in self.columns.items()}

    def format_aggregates(self, key_type):
        """Uses every column. PostgreSQL has no max(uuid), and max(text) would time the collation."""
        use = {"bigint": "max", "float8": "max", "boolean": "bool_or"}
        return ", ".join(
            f"{use.get(kind, 'count')}({name})" for name, kind in self.get_column_types(key_type).items()
        )


COMPONENTS = GraphFunction({"node": KEY, "component": KEY, "size": "bigint"})
GRAPH_FUNCTIONS = {
    "scc": COMPONENTS,
    "wcc": COMPONENTS,
    "bfs": GraphFunction({"node": KEY, "depth": "bigint", "parent": KEY}, arguments=", {start}"),
    "cycles": GraphFunction({"component": KEY, "step": "bigint", "node": KEY}, ("component", "step")),
    "toposort": GraphFunction({"node": KEY, "component": KEY, "level": "bigint", "cyclic": "boolean"}),
    "condense": GraphFunction({"source": KEY, "target": KEY, "edges": "bigint"}, ("source", "target")),
    "shortest_paths": GraphFunction(
        {"node": KEY, "distance": "float8", "parent": KEY}, arguments=", {start}"
    ),
    "communities": GraphFunction({"node": KEY, "community": KEY, "size": "bigint", "modularity": "float8"}),
    "kcore": GraphFunction({"node": KEY, "core": "bigint"}),
    "triangles": GraphFunction(
        {"node": KEY, "degree": "bigint", "triangles": "bigint", "clustering": "float8"}
    ),
    "pagerank": GraphFunction(
        {"node": KEY, "rank": "float8"},
        arguments=f", tolerance => 0, max_iterations => {PAGERANK_ITERATIONS}",
    ),
    "bridges": GraphFunction({"source": KEY, "target": KEY}, ("source", "target")),
    "articulation_points": GraphFunction({"node": KEY}),
    "spanning_forest": GraphFunction(
        {"source": KEY, "target": KEY, "weight": "float8"}, ("source", "target")
    ),
    "reach_counts": GraphFunction({"node": KEY, "reach_count": "bigint"}),
    "betweenness": GraphFunction({"node": KEY, "betweenness": "float8"}, arguments=", direction => 'both'"),
}
