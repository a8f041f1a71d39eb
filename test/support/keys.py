"""Node keys of each type. A generator returns `count` distinct values, in gpugraph's documented key order."""

import datetime
import random
import uuid
from collections.abc import Callable
from typing import NamedTuple


class KeyType(NamedTuple):
    column_type: str
    generate_keys: Callable
    output_type: str | None = None  # The key_type argument, which integer keys do not need.


def create_scalar_rng(rng):
    """Python's generator draws single values many times faster than NumPy's."""
    return random.Random(int(rng.integers(2**63)))


def draw_distinct_values(count, draw_value, required_values=()):
    values = set(required_values[:count])
    while len(values) < count:
        values.add(draw_value())
    return sorted(values)


def make_integer_generator(bits):
    """Spread over the whole range, with the values that could be mistaken for sentinels."""
    low, high = -(1 << bits - 1), (1 << bits - 1) - 1

    def generate_integers(rng, count):
        scalar_rng = create_scalar_rng(rng)
        return draw_distinct_values(count, lambda: scalar_rng.randrange(low, high), (low, high, -1, 0))

    return generate_integers


def generate_strings(rng, count):
    """Of many lengths, with shared prefixes and multibyte letters. Code point order is UTF-8 byte order."""
    characters = "aAbz0 _é漢😀"
    prefixes = ["", "", "user-000", "https://example.org/a/long/shared/prefix/" * 4]
    scalar_rng = create_scalar_rng(rng)

    def draw_value():
        return scalar_rng.choice(prefixes) + "".join(
            scalar_rng.choices(characters, k=scalar_rng.randrange(12))
        )

    return draw_distinct_values(count, draw_value, ("", " "))


def generate_uuids(rng, count):
    """Half of them differ only in their last bytes."""
    scalar_rng = create_scalar_rng(rng)

    def draw_value():
        return str(uuid.UUID(int=scalar_rng.getrandbits(scalar_rng.choice([32, 128]))))

    return draw_distinct_values(count, draw_value, (str(uuid.UUID(int=0)), str(uuid.UUID(int=2**128 - 1))))


def generate_quarter_multiples(rng, count):
    return draw_distinct_values(count, lambda: int(rng.integers(-4 * count, 4 * count)) / 4)


def generate_long_numbers(rng, count):
    """They agree in more digits than a sort's abbreviated keys hold."""
    return draw_distinct_values(count, lambda: 10**30 + int(rng.integers(4 * count)))


def generate_dates(_rng, count):
    return [str(datetime.date(1999, 12, 1) + datetime.timedelta(days)) for days in range(count)]


KEY_TYPES = {
    "serial": KeyType("bigint", lambda _rng, count: list(range(count))),
    "offset": KeyType("bigint", lambda _rng, count: list(range(2**40 - count, 2**40 + 2 * count, 3))),
    "bigint": KeyType("bigint", make_integer_generator(64)),
    "integer": KeyType("integer", make_integer_generator(32)),
    "smallint": KeyType("smallint", make_integer_generator(16)),
    "text": KeyType("text", generate_strings, "text"),
    "varchar": KeyType("varchar(200)", generate_strings, "varchar"),
    "uuid": KeyType("uuid", generate_uuids, "uuid"),
    "numeric": KeyType("numeric", generate_quarter_multiples, "numeric"),
    "whole_numeric": KeyType("numeric(18)", lambda _rng, count: list(range(-count, 2 * count, 3)), "numeric"),
    "wide_numeric": KeyType("numeric", make_integer_generator(63), "numeric"),
    "long_numeric": KeyType("numeric", generate_long_numbers, "numeric"),
    "float8": KeyType("float8", generate_quarter_multiples, "float8"),
    "date": KeyType("date", generate_dates, "date"),
}
