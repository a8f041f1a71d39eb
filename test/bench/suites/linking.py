"""Record linking and time-ordered cycles, against the SQL that they replace.

At --scale=1 there are 50M records and 100M payments. A speedup is the reference's time over the call's.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from checksums import MISMATCH
from data.record_tables import CustomerTable, PaymentTable
from harness import MAX_DEFAULT_REFERENCE_SIZE
from timing import time_call, time_query

REFERENCE_WORK_MEM = "SET work_mem = '512MB'"  # so that no reference spills to disk
MAX_SHARED = 20
MATCH_COLUMNS = ("email", "phone", "device")
# Each statement uses every column. The second returns only the clusters that need a review.
LINK_STATEMENTS = {
    "all_rows": "SELECT max(id), max(component), max(size) FROM {call}",
    "size_above_4": "SELECT max(id), max(component), max(size) FROM {call} WHERE size > 4",
}
AGGREGATE = "SELECT max(email), max(phone), max(device) FROM {table}"
CLUSTER_SUMMARY = "SELECT count(*) AS count, sum(component) AS components, sum(size) AS sizes FROM {call}"

# Each case: max_duration, and the most payments on which the CTE ends in seconds. An account makes 10 payments
# a year, so a payment has 0.2 and 2.5 successors.
CYCLE_CASES = {"week": ("7 days", MAX_DEFAULT_REFERENCE_SIZE), "quarter": ("90 days", 100_000)}
RECURSIVE_QUERY = """
    WITH RECURSIVE paths AS (
        SELECT ARRAY[source] AS nodes, target, ARRAY[id] AS ids, at AS first_at, at FROM {table}
        UNION ALL
        SELECT nodes || e.source, e.target, ids || e.id, first_at, e.at
        FROM paths p JOIN {table} e
             ON e.source = p.target AND e.at > p.at AND e.at <= first_at + interval '{duration}'
        WHERE p.target <> ALL (nodes) AND cardinality(nodes) < 6)
    SELECT ids FROM paths WHERE target = nodes[1] AND cardinality(nodes) >= 2"""


def list_tables(options):
    return [CustomerTable(int(50e6 * options.scale)), PaymentTable(int(100e6 * options.scale))]


def _should_run_sql_reference(harness, table, max_row_count=MAX_DEFAULT_REFERENCE_SIZE):
    return table.row_count <= max_row_count and harness.options.references != ["none"]


def _summarize_clusters_with_scipy(table):
    ids, rows, columns = np.arange(table.row_count, dtype=np.uint32), [], []
    for column in range(len(MATCH_COLUMNS)):
        values = table.generate_values(ids, column)
        representatives = np.empty(values.max() + 1, np.uint32)
        representatives[values] = ids
        is_link = np.bincount(values)[values] <= MAX_SHARED
        rows.append(ids[is_link])
        columns.append(representatives[values[is_link]])
    pairs = np.concatenate(rows), np.concatenate(columns)
    _, labels = connected_components(
        sparse.coo_matrix((np.ones(len(pairs[0]), bool), pairs), (ids.size,) * 2)
    )
    _, min_ids, sizes = np.unique(labels, return_index=True, return_counts=True)
    return {"count": ids.size, "components": int(min_ids @ sizes), "sizes": int(sizes @ sizes)}


def _make_wcc_call(table):
    """Records and values as nodes of gpu_wcc, without the values that exceed MAX_SHARED."""
    edges = " UNION ALL ".join(
        f"""SELECT 'customer:' || id, CASE WHEN junk.{c} IS NULL THEN '{c}:' || t.{c} END FROM {table.name} t
            LEFT JOIN (SELECT {c} FROM {table.name} GROUP BY 1 HAVING count(*) > {MAX_SHARED}) junk USING ({c})"""
        for c in MATCH_COLUMNS
    )
    return f"gpu_wcc($${edges}$$, NULL::text) WHERE node LIKE 'customer:%'"


def _measure_linking(harness, table, device, expected):
    repeat_count = harness.options.repeats
    call = f"gpu_link_records('{table.name}', '{{{','.join(MATCH_COLUMNS)}}}', max_shared => {MAX_SHARED})"
    for case, statement in LINK_STATEMENTS.items():
        labels = {"suite": "linking", "case": case, "function": "link_records", "implementation": device}
        with (
            harness.report.catch_errors(labels),
            time_call(harness, device, statement.format(call=call)) as (session, metrics),
        ):
            metrics["aggregate_ms"] = time_query(session, repeat_count, AGGREGATE.format(table=table.name))
            metrics["ratio"] = metrics["query_ms"] / metrics["aggregate_ms"]
            if case == "all_rows" and _should_run_sql_reference(harness, table):
                query = f"SELECT max(node), max(component), max(size) FROM {_make_wcc_call(table)}"
                session.run_sql(REFERENCE_WORK_MEM)
                metrics["wcc_recipe_ms"] = time_query(session, repeat_count, query)
                metrics["speedup"] = metrics["wcc_recipe_ms"] / metrics["query_ms"]
            is_equal = expected and session.fetch_row(CLUSTER_SUMMARY.format(call=call)) == expected
            check = "unverified" if expected is None else "ok" if is_equal else MISMATCH
            harness.report.add_measurement(labels, **metrics, check=check)


def _measure_cycles(harness, table, device, case):
    duration, max_reference_row_count = CYCLE_CASES[case]
    options = f"max_length => 6, order_by => 'at', max_duration => '{duration}'"
    call = f"gpu_simple_cycles('{table.name}', {options})"
    statement = f"SELECT max(cycle), max(step), max(source), max(target), max(edge_id) FROM {call}"
    labels = {"suite": "linking", "case": case, "function": "simple_cycles", "implementation": device}
    with harness.report.catch_errors(labels), time_call(harness, device, statement) as (session, metrics):
        rows = session.fetch_rows(
            f"SELECT array_agg(edge_id ORDER BY step) AS ids FROM {call} GROUP BY cycle"
        )
        cycles = sorted(tuple(row["ids"]) for row in rows)
        rings = {tuple(range(6 * ring, 6 * ring + 3 + ring % 4)) for ring in range(table.ring_count)}
        check = "ok (planted rings)" if rings <= set(cycles) else MISMATCH
        if _should_run_sql_reference(harness, table, max_reference_row_count):
            session.run_sql(f"CREATE INDEX IF NOT EXISTS {table.name}_source ON {table.name} (source, at)")
            query = RECURSIVE_QUERY.format(table=table.name, duration=duration)
            session.run_sql(REFERENCE_WORK_MEM)
            # The planner would otherwise ignore the index.
            for setting in ("enable_hashjoin", "enable_mergejoin", "jit"):
                session.run_sql(f"SET {setting} = off")
            metrics["cte_ms"] = session.time_statement_ms(f"CREATE TEMPORARY TABLE expected AS {query}")
            metrics["speedup"] = metrics["cte_ms"] / metrics["query_ms"]
            expected = sorted(tuple(row["ids"]) for row in session.fetch_rows("TABLE expected"))
            check = "ok" if cycles == expected and check != MISMATCH else MISMATCH
        harness.report.add_measurement(labels, **metrics, cycles=len(cycles), check=check)


def run_suite(harness):
    customers, payments = list_tables(harness.options)
    harness.prepare_tables([customers, payments])
    is_verified = harness.should_run_reference("scipy", customers.row_count)
    expected = _summarize_clusters_with_scipy(customers) if is_verified else None
    for device in harness.select_devices("auto"):
        _measure_linking(harness, customers, device, expected)
        for case in CYCLE_CASES:
            _measure_cycles(harness, payments, device, case)
