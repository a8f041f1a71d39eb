"""Loads generated tables, and keeps them frozen and in shared_buffers.

A table is an object with `name`, `columns`, `frozen`, `batch_count` and `generate_rows(batch)`.
"""

import time

from processes import CPU_COUNT, run_in_parallel
from session import Session

BATCHES_PER_COPY = 16
BLOCKS_PER_PREWARM = 1 << 15
LOAD_TIMEOUT_SECONDS = 3600


def _copy_batches(dsn, table, first):
    with Session(dsn, LOAD_TIMEOUT_SECONDS) as session:
        session.copy_batches(
            table.name, map(table.generate_rows, range(table.batch_count)[first : first + BATCHES_PER_COPY])
        )


def _run_statements(dsn, *statements):
    with Session(dsn, LOAD_TIMEOUT_SECONDS) as session:
        for statement in statements:
            session.run_sql(statement)


class TableCache:
    def __init__(self, dsn):
        self.dsn = dsn
        # Unlogged like the tables it lists, so that a crash empties them together.
        self._run_statements(
            "CREATE UNLOGGED TABLE IF NOT EXISTS loaded (name text)",
            "CREATE EXTENSION IF NOT EXISTS pg_prewarm",
        )

    def load_tables(self, tables):
        """Loads those of the tables that are not loaded yet."""
        present = self._list_loaded_tables()
        tables = list({table.name: table for table in tables if table.name not in present}.values())
        if not tables:
            return
        seconds = {}
        for step in (self._create_tables, self._fill_tables, self.prewarm_tables, self._vacuum_tables):
            start = time.monotonic()
            step(tables)
            seconds[step.__name__.strip("_").removesuffix("_tables")] = time.monotonic() - start
        steps = ", ".join(f"{name} {value:.1f}" for name, value in seconds.items())
        print(f"# loaded {len(tables)} tables in {sum(seconds.values()):.1f} s ({steps})")

    def drop_other_tables(self, tables):
        for name in self._list_loaded_tables() - {table.name for table in tables}:
            self._run_statements(f"DELETE FROM loaded WHERE name = '{name}'", f"DROP TABLE {name} CASCADE")

    def prewarm_tables(self, tables):
        names = ", ".join(f"'{table.name}'" for table in tables)
        ranges = self._fetch_rows(f"""
            SELECT relation::bigint, first, least(first + {BLOCKS_PER_PREWARM}, blocks) - 1 AS last
            FROM pg_class, unnest(ARRAY[oid, reltoastrelid]) AS relation,
                 LATERAL (SELECT pg_relation_size(relation) / current_setting('block_size')::int AS blocks) b,
                 generate_series(0, blocks - 1, {BLOCKS_PER_PREWARM}) AS first
            WHERE relname IN ({names})""")
        calls = [
            "SELECT pg_prewarm({relation}, 'buffer', 'main', {first}, {last})".format(**r) for r in ranges
        ]
        run_in_parallel(
            _run_statements,
            [(self.dsn, *calls[core::CPU_COUNT]) for core in range(min(CPU_COUNT, len(calls)))],
        )

    def set_workers(self, tables, workers):
        """Fixes the workers that scan each table. None, and small tables, are left to the planner."""
        for table in tables:
            threshold = "pg_size_bytes(current_setting('min_parallel_table_scan_size'))"
            large = self._fetch_rows(f"SELECT WHERE pg_table_size('{table.name}') >= {threshold}")
            fixed = large and workers is not None
            change = f"SET (parallel_workers = {workers})" if fixed else "RESET (parallel_workers)"
            self._run_statements(f"ALTER TABLE {table.name} {change}")

    def _create_tables(self, tables):
        for table in tables:
            self._run_statements(
                f"DROP TABLE IF EXISTS {table.name} CASCADE",
                f"CREATE UNLOGGED TABLE {table.name} ({table.columns}) WITH (autovacuum_enabled = off)",
            )

    def _fill_tables(self, tables):
        jobs = [(self.dsn, t, first) for t in tables for first in range(0, t.batch_count, BATCHES_PER_COPY)]
        # All tables advance together, because connections that extend the same table wait for each other.
        run_in_parallel(_copy_batches, sorted(jobs, key=lambda job: job[2] / job[1].batch_count))

    def _vacuum_tables(self, tables):
        run_in_parallel(
            _run_statements,
            [
                (
                    self.dsn,
                    f"VACUUM (FREEZE, ANALYZE) {table.name}" if table.frozen else f"ANALYZE {table.name}",
                    f"INSERT INTO loaded VALUES ('{table.name}')",
                )
                for table in sorted(tables, key=lambda table: -table.batch_count)
            ],
        )

    def _list_loaded_tables(self):
        return {row["name"] for row in self._fetch_rows("TABLE loaded")}

    def _fetch_rows(self, query):
        with Session(self.dsn, LOAD_TIMEOUT_SECONDS) as session:
            return session.fetch_rows(query)

    def _run_statements(self, *statements):
        _run_statements(self.dsn, *statements)
