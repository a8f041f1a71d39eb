"""No change to a table, by any writer, leaves a stale graph in use."""

import random
import signal

import pytest

from cluster import start_temporary_cluster
from support.cache_checks import check_call, create_chain, is_cache_hit, vacuum_table, warm_cache
from support.fixtures import SERVER_SETTINGS, recreate_scratch_schema
from support.modes import parametrize_soak_size

TABLE_DEFINITIONS = {
    "logged": "CREATE TABLE e (source int, target int, padding text)",
    "unlogged": "CREATE UNLOGGED TABLE e (source int, target int, padding text)",
    "temporary": "CREATE TEMP TABLE e (source int, target int, padding text)",
    "partitioned": "CREATE TABLE e (source int, target int, padding text) PARTITION BY RANGE (source);"
    " CREATE TABLE e_low PARTITION OF e FOR VALUES FROM (MINVALUE) TO (30);"
    " CREATE TABLE e_high PARTITION OF e DEFAULT",
}


def make_insert(rng, row_count):
    rows = ", ".join(f"({rng.randrange(60)}, {rng.randrange(900)})" for _ in range(row_count))
    return f"INSERT INTO e (source, target, padding) SELECT *, repeat('x', 500) FROM (VALUES {rows}) v"


def make_row_change(rng):
    source = rng.randrange(60)
    return rng.choice(
        [
            make_insert(rng, 1),
            f"UPDATE e SET target = {rng.randrange(900)} WHERE source = {source}",
            f"UPDATE e SET source = {rng.randrange(60)} WHERE source = {source}",
            f"DELETE FROM e WHERE source = {source}",
            f"SELECT FROM e WHERE source = {source} FOR UPDATE",
        ]
    )


def make_table_change(rng):
    default = rng.randrange(900)
    return rng.choice(
        [
            f"TRUNCATE e; {make_insert(rng, 90)}",
            f"ALTER TABLE e ALTER target TYPE int USING target + {default}",
            f"ALTER TABLE e DROP target, ADD target int DEFAULT {default}",
        ]
    )


class Schedule:
    """The reader checks its calls after every step of a writer, which can be the reader itself."""

    def __init__(self, rng, reader, writer, wait_for_writer=lambda: None):
        self.rng, self.reader, self.writer, self.wait_for_writer = rng, reader, writer, wait_for_writer
        self.hit_count = 0

    def check_calls(self):
        self.wait_for_writer()
        for _ in range(self.rng.choice([1, 3])):
            self.hit_count += check_call(self.reader, "gpu_condense")

    def run_transaction(self, session, make_change):
        """Another session's exclusive lock would block the reader."""
        can_read = session is self.reader or make_change is make_row_change
        statements = ["BEGIN", make_change(self.rng), "SAVEPOINT s", make_change(self.rng)]
        statements += [self.rng.choice(["RELEASE s", "ROLLBACK TO s"])]
        for statement in statements[: self.rng.choice([2, 5])]:
            session.run_sql(statement)
            if can_read and not statement.startswith(("BEGIN", "SAVEPOINT")):
                self.check_calls()
        session.run_sql(self.rng.choice(["COMMIT", "COMMIT", "ROLLBACK"]))

    def read_under_old_snapshot(self):
        self.reader.run_sql("BEGIN ISOLATION LEVEL REPEATABLE READ")
        self.check_calls()
        self.writer.run_sql(make_row_change(self.rng))
        vacuum_table(self.writer)
        self.check_calls()
        self.reader.run_sql("COMMIT")

    def run_steps(self, step_count, writers):
        for _ in range(step_count):
            session, choice = self.rng.choice(writers), self.rng.random()
            if choice < 0.3:
                self.run_transaction(session, make_row_change)
            elif choice < 0.45:
                self.run_transaction(session, make_table_change)
            elif choice < 0.55 and len(writers) > 1:
                self.read_under_old_snapshot()
            elif choice < 0.8:
                session.run_sql(make_row_change(self.rng))
                vacuum_table(session)
            else:
                vacuum_table(session, self.rng.choice(["e", "e", "FREEZE e", "FULL e"]))
            self.check_calls()
        assert self.hit_count >= step_count // 5


def create_table(session, rng, kind="logged"):
    session.run_sql(f"{TABLE_DEFINITIONS[kind]}; {make_insert(rng, 90)}")


@parametrize_soak_size("step_count", 50, 1000)
@pytest.mark.parametrize("kind", TABLE_DEFINITIONS)
def test_random_schedule(db, connect, kind, step_count):
    rng, other = random.Random(kind), connect()
    create_table(db, rng, kind)
    Schedule(rng, db, other).run_steps(step_count, [db] if kind == "temporary" else [db, other])


def copy_frozen(session, source):
    with session.connection.cursor().copy("COPY e (source, target) FROM STDIN (FREEZE)") as copy:
        copy.write(f"{source}\t{source + 1}\n")


def check_frozen_copies(session):
    """The second COPY FREEZE changes an all-visible block, and neither its bit nor the map's LSN."""
    for first_source in (10, 20):
        session.run_sql("BEGIN; TRUNCATE e")
        for source in (first_source, first_source + 5):
            copy_frozen(session, source)
            hits = [check_call(session, "gpu_condense") for _ in range(6)]
            assert hits[-1] and not hits[0]
        session.run_sql("COMMIT")
        check_call(session, "gpu_condense")


def test_copy_freeze(db):
    create_chain(db)
    check_frozen_copies(db)


def test_minimal_wal_and_crash_recovery(start_private_cluster, connect):
    rng = random.Random(1)
    session = start_private_cluster({"wal_level": "minimal", "max_wal_senders": 0, "wal_skip_threshold": 0})
    recreate_scratch_schema(session)
    create_table(session, rng)
    check_frozen_copies(session)
    cluster = session.cluster
    for _ in range(2):
        session, other = connect(cluster), connect(cluster)
        Schedule(rng, session, other).run_steps(20, [session, other])
        cluster.stop_server(signal.SIGQUIT)
        cluster.start_server({})


def test_standby(start_private_cluster, connect, installation):
    rng, primary = random.Random(2), start_private_cluster()
    recreate_scratch_schema(primary)
    create_table(primary, rng)
    with start_temporary_cluster(SERVER_SETTINGS, installation, primary=primary.cluster) as cluster:
        standby = connect(cluster)

        def wait_for_replay():
            position = primary.fetch_value("SELECT pg_current_wal_flush_lsn()")
            while not standby.fetch_value(f"SELECT pg_last_wal_replay_lsn() >= '{position}'"):
                standby.run_sql("SELECT pg_sleep(0.001)")

        vacuum_table(primary)
        Schedule(rng, standby, primary, wait_for_replay).run_steps(30, [primary])
        vacuum_table(primary)
        wait_for_replay()
        for _ in range(4):
            standby.run_sql("SELECT count(*) FROM gpu_scc('e')")
        assert is_cache_hit(standby) and standby.get_last_run()["rows_read"] == 0


def test_update_then_vacuum_restores_the_bits_and_the_size(db):
    create_chain(db, 100)
    warm_cache(db)
    assert db.get_last_run()["rows_read"] == 0
    db.run_sql("UPDATE e SET target = 1 WHERE source = 100")
    vacuum_table(db)
    assert not check_call(db, "gpu_scc")


def test_column_added_again_with_another_default(db):
    db.run_sql("CREATE TABLE e AS SELECT 1 AS source")
    vacuum_table(db)
    for default in (2, 3):
        db.run_sql(f"BEGIN; ALTER TABLE e ADD target int DEFAULT {default}")
        assert [check_call(db, "gpu_condense") for _ in range(3)] == [False, False, True]
        db.run_sql("ROLLBACK")


def test_swapped_column_names_and_detached_partition(db):
    create_table(db, random.Random(3), "partitioned")
    for change in (
        "ALTER TABLE e RENAME source TO x; ALTER TABLE e RENAME target TO source; ALTER TABLE e RENAME x TO target",
        "ALTER TABLE e DETACH PARTITION e_low",
    ):
        warm_cache(db)
        db.run_sql(change)
        assert not check_call(db, "gpu_condense")


def test_cursor_with_an_older_snapshot_than_the_graph(db):
    create_chain(db, 10)
    db.run_sql(
        "BEGIN; DECLARE old CURSOR FOR SELECT count(*) FROM gpu_scc('e'); INSERT INTO e VALUES (50, 51)"
    )
    warm_cache(db)
    assert db.fetch_value("FETCH old") == 11


def test_partial_index_is_not_the_table(db):
    create_chain(db)
    db.run_sql("CREATE INDEX ON e (source, target); CREATE INDEX ON e (source, target) WHERE source < 5")
    db.run_sql("SET enable_seqscan = off")
    warm_cache(db)
    assert db.fetch_value("SELECT count(*) FROM gpu_scc('SELECT * FROM e WHERE source < 5')") == 5
