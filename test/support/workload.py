"""Small tables, and for each function a query over them that returns whether its result is correct."""

NODE_COUNT = 2000
COLUMN_COUNT = 1100

TABLES = {
    "ring": f"SELECT i AS source, (i + 1) % {NODE_COUNT} AS target, 2.0::float8 AS weight FROM generate_series(0, {NODE_COUNT - 1}) i",
    "samples": "SELECT 2 * sin(i) + 3 * cos(i) AS y, sin(i) AS a, cos(i) AS b FROM generate_series(1, 500) i",
    "matrix": f"SELECT i AS row_id, i AS col_id, 1.0::float8 AS value FROM generate_series(1, {COLUMN_COUNT}) i",
    "response": f"SELECT i AS row_id, 2.0::float8 AS value FROM generate_series(1, {COLUMN_COUNT}) i",
}

# For each function: its arguments, and an aggregate that is true for the correct result.
_RELEASED_FUNCTIONS = {
    "gpu_scc": ("'ring'", f"count(*) = {NODE_COUNT} AND min(size) = {NODE_COUNT}"),
    "gpu_wcc": ("'ring'", f"count(*) = {NODE_COUNT} AND max(component) = 0"),
    "gpu_condense": ("'ring'", "count(*) = 0"),
    "gpu_toposort": ("'ring'", f"count(*) = {NODE_COUNT} AND bool_and(cyclic AND level = 0)"),
    "gpu_cycles": ("'ring'", f"count(*) = {NODE_COUNT} AND bool_and(step = node)"),
    "gpu_bfs": ("'ring', 0", f"count(*) = {NODE_COUNT} AND bool_and(depth = node)"),
    "gpu_shortest_paths": ("'ring', 0", f"count(*) = {NODE_COUNT} AND bool_and(distance = 2 * node)"),
    "gpu_pagerank": ("'ring'", f"max(abs(rank * {NODE_COUNT} - 1)) < 1e-9"),
    "gpu_nnls": ("'samples'", "abs(sum(coefficient) - 5) < 1e-9"),
    "gpu_lasso": ("'samples', l1 => 1e-9", "abs(sum(coefficient) - 5) < 1e-6"),
    "gpu_nnls_sparse": ("'matrix', 'response'", "max(abs(coefficient - 2)) < 1e-6"),
    "gpu_lasso_sparse": (
        "'matrix', 'response', l1 => 1e-12, intercept => false",
        "max(abs(coefficient - 2)) < 1e-6",
    ),
    "gpu_fit_summary": ("'samples'", "abs(sum(weight) - 500) < 1e-6"),
}
_MODEL = "$$SELECT * FROM gpu_nnls('samples')$$"
_FUNCTIONS = _RELEASED_FUNCTIONS | {
    "gpu_route": ("'ring', 0, 9", "count(*) = 10 AND bool_and(distance = 2 * node)"),
    "gpu_distances": ("'ring', ARRAY[0, 5], max_distance => 6", "count(*) = 8 AND sum(distance) = 24"),
    "gpu_personalized_pagerank": (
        "'ring', 0, damping => 0.5",
        "max(abs(rank - 0.5 ^ least(node + 1, 99))) < 1e-9",
    ),
    "gpu_link_records": ("'ring', '{weight}', id => 'source'", f"min(size) = {NODE_COUNT}"),
    "gpu_simple_cycles": (
        "'SELECT source % 4, target % 4 FROM ring'",
        "count(*) = 4 AND bool_and(step = source)",
    ),
    "gpu_kcore": ("'ring'", f"sum(core) = {2 * NODE_COUNT}"),
    "gpu_bridges": ("'SELECT * FROM ring WHERE source > 0'", f"count(*) = {NODE_COUNT - 1}"),
    "gpu_articulation_points": ("'SELECT * FROM ring WHERE source > 0'", f"count(*) = {NODE_COUNT - 2}"),
    "gpu_spanning_forest": (
        "'ring', group_by => 'weight'",
        f"sum(weight) = {2 * NODE_COUNT - 2} AND min(grp) = '2'",
    ),
    "gpu_betweenness": ("'ring', samples => 1", f"max(betweenness) = {(NODE_COUNT - 2) * NODE_COUNT}"),
    "gpu_reach_counts": ("'ring'", f"min(reach_count) = {NODE_COUNT - 1}"),
    "gpu_lasso_path": ("'samples', l1 => '{9, 0}'", "abs(sum(coefficient) FILTER (WHERE best) - 5) < 1e-9"),
    "gpu_predict": (f"'samples', {_MODEL}, NULL::float8, id => 'y'", "max(abs(prediction - id)) < 1e-9"),
    "gpu_fit_statistics": (f"'samples', {_MODEL}", "min(row_count) = 500 AND min(r_squared) > 1 - 1e-9"),
}
CALLS = {name: f"{name}({arguments})" for name, (arguments, _) in _FUNCTIONS.items()}
RELEASED_CALLS = {name: CALLS[name] for name in _RELEASED_FUNCTIONS}  # those of version 0.1.0
CHECK_QUERIES = {
    name: f"SELECT {check} AS is_correct FROM {CALLS[name]}" for name, (_, check) in _FUNCTIONS.items()
}

# One function for each code path of the engine: a CSR graph, a streamed graph, a dense fit and a sparse one.
REPRESENTATIVE_FUNCTIONS = ["gpu_scc", "gpu_wcc", "gpu_nnls", "gpu_nnls_sparse"]
PHASES = ["start", "read", "build", "compute", "reply"]


def create_tables(db, persistence=""):
    db.run_sql("; ".join(f"CREATE {persistence} TABLE {name} AS {query}" for name, query in TABLES.items()))


def assert_results_correct(db, *functions):
    """Checks the given functions, or all of them."""
    for function in functions or CHECK_QUERIES:
        assert db.fetch_value(CHECK_QUERIES[function]), function


def make_random_edges_query(row_count, node_count):
    """A query for a pseudo-random graph of any size."""
    return (
        f"SELECT i % {node_count} AS source, (hashint8(i) & 2147483647) % {node_count}::bigint AS target "
        f"FROM (SELECT generate_series(1, {row_count}::bigint) AS i) AS series"
    )
