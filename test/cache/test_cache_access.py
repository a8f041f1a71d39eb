"""Privileges, row security and SERIALIZABLE apply to a hit as they do to a read."""

import pytest

from support.cache_checks import create_chain, is_cache_hit, warm_cache

COUNT_NODES = "SELECT count(*) FROM gpu_scc('e')"


@pytest.fixture
def reader_role(db):
    db.run_sql("DO $$ BEGIN CREATE ROLE cache_reader; EXCEPTION WHEN duplicate_object THEN END $$")
    return "cache_reader"


def test_column_privileges(db, reader_role):
    create_chain(db)
    db.run_sql(f"ALTER TABLE e ADD weight int DEFAULT 1; GRANT SELECT (source) ON e TO {reader_role}")
    warm_cache(db)
    db.assert_sqlstate(f"SET ROLE {reader_role}; {COUNT_NODES}", "42501")
    db.run_sql(f"GRANT SELECT (target) ON e TO {reader_role}; SET ROLE {reader_role}")
    assert db.fetch_value(COUNT_NODES) == 1001 and is_cache_hit(db)
    db.assert_sqlstate("SELECT count(*) FROM gpu_shortest_paths('e', 1)", "42501")


def test_admission_needs_no_privilege_on_unused_weights(db, reader_role):
    create_chain(db)
    db.run_sql(f"ALTER TABLE e ADD weight int DEFAULT 1; GRANT SELECT (source, target) ON e TO {reader_role}")
    db.run_sql(f"SET ROLE {reader_role}")
    warm_cache(db)


def test_row_security(db, reader_role):
    create_chain(db)
    db.run_sql(f"GRANT SELECT ON e TO {reader_role}; CREATE POLICY first_rows ON e USING (source < 5)")
    db.run_sql("ALTER TABLE e ENABLE ROW LEVEL SECURITY")
    warm_cache(db)
    db.run_sql(f"SET ROLE {reader_role}")
    assert [db.fetch_value(COUNT_NODES) for _ in range(3)] == [5, 5, 5]
    db.run_sql("RESET ROLE")
    assert db.fetch_value(COUNT_NODES) == 1001


@pytest.mark.parametrize("writes_first", [False, True])
def test_write_skew_is_detected(db, connect, writes_first):
    """The other writer changes a block that a hit compares, either before or after the hit."""
    create_chain(db)
    db.run_sql("CREATE TABLE totals (node_count bigint)")
    if writes_first:
        db.run_sql("DELETE FROM e WHERE source = 1000")
    warm_cache(db)
    other = connect()
    db.run_sql("BEGIN ISOLATION LEVEL SERIALIZABLE")
    other.run_sql("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT * FROM totals")
    steps = [(db, COUNT_NODES), (other, "DELETE FROM e WHERE source = 999")]
    for session, statement in reversed(steps) if writes_first else steps:
        session.run_sql(statement)
    assert is_cache_hit(db)
    other.run_sql("COMMIT")
    db.assert_sqlstate("INSERT INTO totals VALUES (1); COMMIT", "40001")
