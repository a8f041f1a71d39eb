"""NumPy columns in the binary format of COPY."""

import numpy as np

HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
TRAILER = b"\xff\xff"
FLOAT8_OID = 701


def encode_rows(columns):
    """Integers become bigint, floats float8, matrices float8[]; byte strings go as they are."""
    fields = [_encode_field(column) for column in columns]
    layout = [("count", ">i2")]
    for i, field in enumerate(fields):
        layout += [(f"length{i}", ">i4"), (f"value{i}", field.dtype)]
    rows = np.empty(len(columns[0]), layout)
    rows["count"] = len(fields)
    for i, field in enumerate(fields):
        rows[f"length{i}"] = field.itemsize
        rows[f"value{i}"] = field
    return rows.tobytes()


def _encode_field(column):
    if column.ndim == 2:
        return _encode_arrays(column)
    return column if column.dtype.kind == "S" else column.astype(_get_wire_type(column))


def _get_wire_type(column):
    return ">f8" if column.dtype.kind == "f" else ">i8"


def _encode_arrays(matrix):
    element = [("length", ">i4"), ("value", ">f8")]
    arrays = np.empty(len(matrix), [("head", ">i4", 5), ("elements", element, matrix.shape[1])])
    # Dimensions, whether there are NULLs, element type, length, lower bound.
    arrays["head"] = (1, 0, FLOAT8_OID, matrix.shape[1], 1)
    arrays["elements"]["length"] = 8
    arrays["elements"]["value"] = matrix
    return arrays.view(f"S{arrays.itemsize}")
