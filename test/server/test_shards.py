"""A table partitioned over three postgres_fdw servers gives the same results as a local table."""

import contextlib

import numpy as np
import pytest

from cluster import PORT, start_temporary_cluster
from support.fit_checks import read_fit
from support.fixtures import recreate_scratch_schema
from support.graph_checks import assert_same_rows
from support.workload import TABLES, assert_results_correct, make_random_edges_query

SHARD_COUNT = 3
NODE_COUNT = 3000
SAMPLES = """SELECT i, 1 + 2 * sin(i) - cos(i) + sin(7 * i) AS y, sin(i) AS a, cos(i) AS b, sin(3 * i) AS c
             FROM generate_series(1, 30000) i"""


@pytest.fixture(scope="module")
def shard_clusters(installation):
    with contextlib.ExitStack() as stack:
        yield [
            stack.enter_context(start_temporary_cluster(installation=installation))
            for _ in range(SHARD_COUNT)
        ]


@pytest.fixture
def shards(db, connect, shard_clusters):
    """Connections to the shards, each known to `db` as the server shard0, shard1 and so on."""
    db.run_sql("CREATE EXTENSION postgres_fdw")
    sessions = [connect(cluster) for cluster in shard_clusters]
    for index, shard in enumerate(sessions):
        recreate_scratch_schema(shard)
        db.run_sql(f"""CREATE SERVER shard{index} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '{shard.cluster.directory}',
                       port '{PORT}', dbname 'postgres', async_capable 'true', batch_size '1000', fetch_size '10000');
                   CREATE USER MAPPING FOR CURRENT_USER SERVER shard{index}""")
    return sessions


def distribute_table(db, shards, name, query, key):
    """Creates the table `name` over the shards and `name_local` here, with the same rows."""
    db.run_sql(
        f"CREATE TABLE {name}_local AS {query}; CREATE TABLE {name} (LIKE {name}_local) PARTITION BY HASH ({key})"
    )
    columns = db.fetch_value(f"""SELECT string_agg(attname || ' ' || atttypid::regtype, ', ') FROM pg_attribute
                           WHERE attrelid = '{name}'::regclass AND attnum > 0""")
    for index, shard in enumerate(shards):
        shard.run_sql(f"CREATE TABLE {name} ({columns})")
        db.run_sql(f"""CREATE FOREIGN TABLE {name}{index} PARTITION OF {name} FOR VALUES WITH (MODULUS {SHARD_COUNT}, REMAINDER {index})
                   SERVER shard{index} OPTIONS (table_name '{name}')""")
    db.run_sql(f"INSERT INTO {name} TABLE {name}_local")


def gather_summaries(db, shards, query, columns):
    """Makes `summaries` the union of a view on each shard, and returns the number of rows transferred."""
    db.run_sql(f"CREATE TABLE summaries ({columns})")
    for index, shard in enumerate(shards):
        shard.run_sql(f"CREATE VIEW summaries AS {query}")
        db.run_sql(
            f"CREATE FOREIGN TABLE summaries{index} () INHERITS (summaries) SERVER shard{index} OPTIONS (table_name 'summaries')"
        )
    return db.fetch_value("SELECT count(*) FROM summaries")


def test_every_function_reads_a_sharded_table(db, shards):
    for name, key in zip(TABLES, ["source", "a", "row_id", "row_id"]):
        distribute_table(db, shards, name, TABLES[name], key)
    assert_results_correct(db)


def test_weak_components_merge_from_each_shards_labels(db, shards, record_property):
    distribute_table(
        db,
        shards,
        "edges",
        f"SELECT source, target / 50 % 60 + source / 60 * 60 AS target FROM ({make_random_edges_query(60_000, NODE_COUNT)}) e",
        "target, source",
    )
    labels = "SELECT node, component FROM gpu_wcc('scratch.edges')"
    transferred_row_count = gather_summaries(db, shards, labels, "node bigint, component bigint")
    assert_same_rows(
        db.call_function("gpu_wcc('summaries')"), db.call_function("gpu_wcc('edges_local')"), "merged labels"
    )
    assert transferred_row_count <= SHARD_COUNT * NODE_COUNT
    record_property("rows transferred for components of 60,000 edges", transferred_row_count)


def test_spanning_forests_merge_from_each_shards_forest(db, shards, record_property):
    edges = make_random_edges_query(60_000, NODE_COUNT)
    query = f"SELECT row_number() OVER () AS id, *, (source * target % 20)::float8 AS weight FROM ({edges}) e"
    distribute_table(db, shards, "edges", query, "id")
    forest = "SELECT * FROM gpu_spanning_forest('scratch.edges')"
    columns = "source bigint, target bigint, weight float8, edge_id bigint"
    transferred_row_count = gather_summaries(db, shards, forest, columns)
    merged, single = (
        db.call_function(f"gpu_spanning_forest('{name}')") for name in ("summaries", "edges_local")
    )
    assert_same_rows(merged, single, "merged forests")
    assert transferred_row_count < SHARD_COUNT * NODE_COUNT
    record_property("rows transferred for a forest of 60,000 edges", transferred_row_count)


def test_grouped_calls_shard_by_group(db, shards):
    edges = make_random_edges_query(5000, 200)
    distribute_table(
        db, shards, "edges", f"SELECT *, row_number() OVER () % 20 AS tenant FROM ({edges}) e", "tenant"
    )
    call = "gpu_scc('scratch.{}', group_by => 'tenant')"
    columns = "node bigint, component bigint, size bigint, grp text"
    gather_summaries(db, shards, f"SELECT * FROM {call.format('edges')}", columns)
    assert_same_rows(
        db.call_function("summaries"), db.call_function(call.format("edges_local")), "gathered groups"
    )


def test_dense_fits_merge_from_each_shards_summary(db, shards, record_property):
    distribute_table(db, shards, "samples", SAMPLES, "i")
    summary = "SELECT * FROM gpu_fit_summary('scratch.samples', x => '{a,b,c}')"
    transferred_row_count = gather_summaries(db, shards, summary, "weight float8, y float8, x float8[]")
    for call in ("gpu_nnls({})", "gpu_nnls({}, intercept => true)", "gpu_lasso({}, l1 => 0.1)"):
        merged = read_fit(
            db.call_function(call.format("'summaries', weights => 'weight'")), ["x[1]", "x[2]", "x[3]"]
        )
        single = read_fit(db.call_function(call.format("'samples_local', x => '{a,b,c}'")), ["a", "b", "c"])
        np.testing.assert_allclose(
            [*merged.x, *merged[1:3]], [*single.x, *single[1:3]], rtol=1e-10, atol=1e-12
        )
    assert transferred_row_count <= SHARD_COUNT * 10
    record_property("rows transferred for a fit of 30,000 rows", transferred_row_count)
