"""A numeric becomes the nearest double, to the last bit, however it is read."""

import math
from decimal import Decimal, localcontext

import pytest

from support.seeds import create_rng
from support.session import make_filtered_query, quote_literal


def generate_all_lengths(rng):
    """Ordered by length, so that some pages contain only short ones."""
    for length in range(1, 42):
        for decimals in range(-28, 46):
            for _ in range(3):
                yield Decimal(f"{''.join(map(str, rng.integers(10, size=length)))}e{-decimals}")


def generate_near_ties(rng):
    """Halfway between two doubles, and the nearest numbers of 20 to 32 digits on either side."""
    for low in 2 ** rng.uniform(-10, 100, 1000):
        with localcontext(prec=200) as context:
            tie = Decimal(low) + Decimal(math.ulp(low)) / 2
            context.prec = int(rng.integers(20, 33))
            near = [tie.next_minus(), +tie, tie.next_plus()]
        yield from near


@pytest.mark.parametrize("source", ["edges", make_filtered_query("edges")], ids=["direct", "executor"])
@pytest.mark.parametrize("generate_values", [generate_all_lengths, generate_near_ties])
def test_weights_are_rounded_once(db, generate_values, source):
    weights = list(generate_values(create_rng(generate_values.__name__)))
    db.load_table(
        "edges", "source int, target int, weight numeric", ((-1, i, w) for i, w in enumerate(weights))
    )
    distances = db.fetch_rows(
        f"SELECT distance FROM gpu_shortest_paths({quote_literal(source)}, -1) ORDER BY node"
    )
    assert [distance for (distance,) in distances[1:]] == [float(weight) for weight in weights]


@pytest.mark.parametrize("value", ["NaN", "Infinity", "-Infinity"])
def test_a_nonfinite_value_is_reported_with_its_column(db, value):
    db.run_sql("CREATE TABLE data AS SELECT i * 1.5 AS a, i / 3.0 AS y FROM generate_series(1, 1000) i")
    db.run_sql(f"INSERT INTO data VALUES ('{value}', 1)")
    assert 'column "a" contains' in str(db.assert_sqlstate("SELECT * FROM gpu_nnls('data')", "22023"))


def test_long_negative_numbers_keep_their_sign(db):
    db.run_sql("CREATE TABLE data AS SELECT -i / 7.0 AS a, i / 3.0 AS y FROM generate_series(1, 1000) i")
    slope = db.fetch_value(
        "SELECT coefficient FROM gpu_nnls('data', lower => '{-infinity}') WHERE term = 'a'"
    )
    assert slope == pytest.approx(-7 / 3, rel=1e-12)
