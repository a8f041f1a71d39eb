"""Order-independent checksums of results, and their comparison.

There is one per column, so a result can be compared with a reference result that has only some of the columns.
"""

import json
import math

MISMATCH = "MISMATCH"
ROWS_PER_MESSAGE = 1 << 16
HASHES = {
    "bigint": "hashint8extended({}, {})",
    "boolean": "hashint4extended({}::int, {})",
    "float8": "hashfloat8extended({}, {})",
    "numeric": "hash_numeric_extended({}, {})",
    "text": "hashtextextended({}, {})",
    "uuid": "uuid_hash_extended({}, {})",
}
# Columns that agree only to rounding get a weighted sum instead of a hash.
INEXACT_COLUMNS = ("rank", "betweenness")
RELATIVE_TOLERANCE = 1e-9
KEY_INDEPENDENT_SUMS = ("rows", "size_total")


def compute_checksum(session, source, types, identity):
    """`types` maps the columns to their types; those in `identity` form a unique key."""
    row = "0"
    for name in identity:
        row = HASHES[types[name]].format(name, row)
    sums = ["count(*) AS rows", "bit_xor(row) AS identity"]
    if "size" in types:
        sums.append("sum(size) AS size_total")
    for name in types.keys() - identity:
        hashed = f"bit_xor({HASHES[types[name]].format(name, 'row')})"
        sums.append(f"{f'sum({name} * (row & 1023))' if name in INEXACT_COLUMNS else hashed} AS {name}")
    return session.fetch_row(
        f"SELECT {', '.join(sums)} FROM (SELECT *, {row} AS row FROM {source} OFFSET 0) s"
    )


def compute_array_checksum(session, arrays, types, identity):
    columns = ", ".join(f"{name} {'float8' if types[name] == 'float8' else 'bigint'}" for name in arrays)
    session.run_sql(f"CREATE TEMPORARY TABLE reference_result ({columns})")
    offsets = range(0, len(arrays[identity[0]]), ROWS_PER_MESSAGE)
    session.copy_batches(
        "reference_result",
        ([a[offset : offset + ROWS_PER_MESSAGE] for a in arrays.values()] for offset in offsets),
    )
    return compute_checksum(session, "reference_result", {name: types[name] for name in arrays}, identity)


def _are_equal(name, actual, expected):
    return (
        math.isclose(actual, expected, rel_tol=RELATIVE_TOLERANCE)
        if name in INEXACT_COLUMNS
        else actual == expected
    )


class ChecksumRegistry:
    """The checksums seen for each function and graph, in this run and in earlier results."""

    def __init__(self, paths):
        self.checksums = {}
        for path in paths:
            for line in map(json.loads, path.read_text().splitlines()):
                if "checksum" in line and not line.get("check", "").startswith(MISMATCH):
                    self.verify_checksum(line)

    def verify_checksum(self, line):
        """Compares a measurement's checksum with the others for its graph, and stores it if they agree."""
        others = self.checksums.setdefault((line["function"], line["graph"]), {})
        actual, implementation = line["checksum"], line.get("device", line["implementation"])
        matches = set()
        for (other, other_input), expected in others.items():
            same_input = other_input == line["input"]
            names = actual.keys() & expected.keys() & set(actual if same_input else KEY_INDEPENDENT_SUMS)
            if mismatches := sorted(
                name for name in names if not _are_equal(name, actual[name], expected[name])
            ):
                return f"{MISMATCH}({','.join(mismatches)} differs from {other} on {other_input})"
            matches.add(other if same_input else "sizes")
        others[implementation, line["input"]] = actual
        matches.discard(implementation)
        return f"ok({','.join(sorted(matches))})" if matches else "unverified"
