"""Integer-valued numerics are sent as integers and others as byte strings. Mixing them does not change a result."""

import pytest

from support.modes import run_in_all_modes, run_on_both_devices
from support.session import FORCE_PARALLEL_SETTINGS, make_filtered_query, quote_literal

POWERS = [10**n for n in range(44)] + [2**n for n in (31, 32, 63, 64)]
AROUND_POWERS = [sign * (power + step) for power in POWERS for step in (-1, 0, 1) for sign in (1, -1)]


@run_on_both_devices
@pytest.mark.parametrize("max_magnitude", [10**9, 2**63 - 1, 10**44])
def test_integer_values_round_trip(db, max_magnitude):
    numbers = sorted({n for n in AROUND_POWERS if abs(n) <= max_magnitude})
    db.load_table("edges", "source numeric, target numeric", zip(numbers, reversed(numbers)))
    actual = db.fetch_rows(
        "SELECT node::text FROM gpu_wcc('edges', key_type => NULL::numeric) r ORDER BY r.node"
    )
    assert actual == [(str(n),) for n in numbers]


@run_in_all_modes
@pytest.mark.parametrize("source", ["edges", make_filtered_query("edges")], ids=["direct", "executor"])
@pytest.mark.parametrize(
    "extra_key, min_key, size",
    [("7.00", "1", 60_000), ("0.5", "0.5", 60_001), ("-1e30", f"{-(10**30)}", 60_001), ("NaN", "1", 60_001)],
)
def test_one_other_representation_among_integer_values(db, source, extra_key, min_key, size):
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    ring = "SELECT i::numeric, (i % 60000 + 1)::numeric FROM generate_series({}, {}) i"
    db.run_sql(f"""CREATE TABLE edges (source, target) AS {ring.format(1, 50_000)}
               UNION ALL VALUES ('{extra_key}'::numeric, 9), (9, '{extra_key}'::numeric)
               UNION ALL {ring.format(50_001, 60_000)}""")
    for function in ("gpu_scc", "gpu_wcc"):
        assert db.fetch_rows(f"""
            SELECT component::text, size, count(*), count(*) FILTER (WHERE node::text = '7')
            FROM {function}({quote_literal(source)}, key_type => NULL::numeric) GROUP BY 1, 2""") == [
            (min_key, size, size, 1)
        ]


@run_on_both_devices
def test_a_start_with_decimals_matches_an_integer_value(db):
    db.run_sql("CREATE TABLE edges AS SELECT 1::numeric AS source, 2::numeric AS target")
    assert db.fetch_rows("SELECT node::text, depth FROM gpu_bfs('edges', ARRAY[1.0]) ORDER BY 1") == [
        ("1", 0),
        ("2", 1),
    ]


@pytest.mark.parametrize("output", ["text", "account"])
def test_integer_values_are_cast_to_the_output_type(db, output):
    db.run_sql("CREATE DOMAIN account AS numeric(12) CHECK (VALUE > 0)")
    db.run_sql("CREATE TABLE edges AS SELECT 10::account AS source, 9::account AS target")
    assert db.fetch_rows(f"""
        SELECT DISTINCT component::text, pg_typeof(component)::text
        FROM gpu_wcc('edges', key_type => NULL::{output})""") == [("9", output)]
