"""gpugraph_last_run() shows a call only to the role that made it."""

CALL = "SELECT count(*) FROM gpu_scc('VALUES (1, 2), (3, 4)')"
COUNTS = "SELECT rows_read, nodes FROM gpugraph_last_run()"


def test_counts_are_hidden_from_other_roles(db):
    db.run_sql("DROP ROLE IF EXISTS last_run_reader; CREATE ROLE last_run_reader")
    db.run_sql(f"CREATE FUNCTION count_nodes() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS $${CALL}$$")
    db.run_sql(f"{CALL}; SET ROLE last_run_reader")
    assert db.fetch_rows(COUNTS) == []
    db.run_sql(CALL)
    assert db.fetch_rows(COUNTS) == [(2, 4)]
    assert db.fetch_value("SELECT count_nodes()") == 4
    assert db.fetch_rows(COUNTS) == []
    db.run_sql("RESET ROLE")
    assert db.fetch_rows(COUNTS) == [(2, 4)]


def test_only_discard_all_clears_the_last_run(connect):
    session = connect()
    session.run_sql(CALL)
    session.run_sql("DISCARD PLANS; RESET ALL")
    assert session.fetch_rows(COUNTS) == [(2, 4)]
    session.run_sql("DISCARD ALL")
    assert session.fetch_rows(COUNTS) == []
