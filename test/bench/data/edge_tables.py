"""Edge tables: a shape with a numbering, a key type and a row layout."""

from dataclasses import dataclass

import numpy as np

from data.counter_rng import generate_random_below, generate_random_bits, permute_values
from data.shapes import SHAPES

HEX_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


def number_descending_then_ascending(node, id_count):
    offset = node.astype(np.int64) - id_count // 2
    return np.where(offset < 0, -2 * offset - 1, 2 * offset)


def make_uuid_keys(node):
    return (
        np.column_stack([generate_random_bits(node, 10), generate_random_bits(node, 11)]).view("S16").ravel()
    )


def make_text_keys(node):
    """20 bytes, with the shared prefix that real identifiers have."""
    octets = generate_random_bits(node, 10).view(np.uint8).reshape(-1, 8)
    text = np.empty((node.size, 20), np.uint8)
    text[:, :4] = np.frombuffer(b"cus_", np.uint8)
    text[:, 4:12], text[:, 12:] = HEX_DIGITS[octets >> 4], HEX_DIGITS[octets & 15]
    return text.view("S20").ravel()


def make_numeric_keys(node, decimals=0):
    """The binary form: digit count, weight, sign and scale, then three digits in base 10,000."""
    words = np.empty((node.size, 7), ">i2")
    words[:, :4] = (3, 2, 0, decimals)
    for digit_index in range(3):
        words[:, 6 - digit_index] = node // 10_000**digit_index % 10_000
    return words.view("S14").ravel()


NUMBERINGS = {
    "shuffled": lambda node, id_count: permute_values(node, id_count, 1),
    "natural": lambda node, id_count: node,
    "reversed": lambda node, id_count: id_count - 1 - node,
    "descending_then_ascending": number_descending_then_ascending,
}
KEYS = {
    "bigint": ("bigint", lambda node: node.astype(np.int64)),
    "random64": ("bigint", lambda node: generate_random_bits(node, 10).view(np.int64)),
    "uuid": ("uuid", make_uuid_keys),
    "text": ("text", make_text_keys),
    "numeric": ("numeric", make_numeric_keys),
    "decimal": ("numeric", lambda node: make_numeric_keys(node, 2)),
}
LAYOUTS = {
    "unweighted": "source {key}, target {key}",
    "weighted": "source {key}, target {key}, weight float8",
    "wide": "id bigint, note text, source {key}, amount float8, target {key}, reference uuid",
}


@dataclass(frozen=True)
class EdgeTable:
    shape_name: str
    scale: float
    numbering: str = "shuffled"
    keys: str = "bigint"
    layout: str = "unweighted"
    frozen: bool = True

    slots_per_batch = 1 << 16

    @property
    def shape(self):
        return SHAPES[self.shape_name](self.scale)

    @property
    def slot_count(self):
        return self.shape.slot_count

    @property
    def name(self):
        properties = [self.numbering, self.keys, self.layout, "frozen" if self.frozen else "unfrozen"]
        nondefault = [t for t in properties if t not in ("shuffled", "bigint", "unweighted", "frozen")]
        return "_".join([self.shape_name, str(self.slot_count), *nondefault])

    @property
    def key_type(self):
        return KEYS[self.keys][0]

    @property
    def columns(self):
        return LAYOUTS[self.layout].format(key=self.key_type)

    @property
    def batch_count(self):
        return -(-self.slot_count // self.slots_per_batch)

    def generate_edges(self, batch):
        """The batch's sources and targets, as integers below `shape.id_count`."""
        shape, first = self.shape, batch * self.slots_per_batch
        slot = np.arange(first, min(first + self.slots_per_batch, shape.slot_count), dtype=np.uint32)
        if self.numbering == "shuffled":
            slot = permute_values(slot, shape.slot_count)
        return [self.renumber_nodes(endpoint) for endpoint in shape.generate_edges(slot)]

    def renumber_nodes(self, nodes):
        return NUMBERINGS[self.numbering](nodes, self.shape.id_count)

    def generate_rows(self, batch):
        endpoints = self.generate_edges(batch)
        source, target = (KEYS[self.keys][1](endpoint) for endpoint in endpoints)
        if self.layout == "unweighted":
            return [source, target]
        row = batch * self.slots_per_batch + np.arange(source.size)
        # Sums of integers are exact, so distances can be compared bit for bit.
        weight = 1.0 + generate_random_below(100, row, 12)
        if self.layout == "weighted":
            return [source, target, weight]
        return [row, make_text_keys(row), source, weight, target, make_uuid_keys(row)]

    def generate_columns(self):
        """The whole table in memory, one array per column."""
        return [
            np.concatenate(parts)
            for parts in zip(*map(self.generate_rows, range(self.batch_count)), strict=True)
        ]
