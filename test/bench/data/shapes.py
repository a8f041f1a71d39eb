"""The graph shapes, numbered in their natural order."""

from collections.abc import Callable
from functools import cache, partial
from math import isqrt, log2
from typing import NamedTuple

import numpy as np

from data.counter_rng import generate_random_below, generate_random_bits

MILLION = 1_000_000
RMAT_QUADRANTS = np.array([0.57, 0.19, 0.19, 0.05])
RMAT_LEVELS_PER_DRAW = 4
RMAT_DRAW_BITS = 21


class Shape(NamedTuple):
    """`generate_edges` maps an array of slots to sources and targets; a slot holds at most one edge."""

    id_count: int
    slot_count: int
    generate_edges: Callable


@cache
def build_rmat_lookup_table():
    """Maps a random draw to several levels' quadrants: source bits high, target bits low."""
    probability, bits = np.ones(1), np.zeros(1, np.uint8)
    quadrant = np.array([0x00, 0x01, 0x10, 0x11], np.uint8)
    for _ in range(RMAT_LEVELS_PER_DRAW):
        probability = np.outer(probability, RMAT_QUADRANTS).ravel()
        bits = np.add.outer(bits * np.uint8(2), quadrant).ravel()
    boundaries = np.rint(np.cumsum(probability) * 2**RMAT_DRAW_BITS).astype(np.int64)
    return np.repeat(bits, np.diff(boundaries, prepend=0))


def define_rmat(level_count, scale):
    row_count = round(16 * 2**level_count * scale)
    level_count = max(2, round(level_count + log2(scale)))

    def generate_edges(slot):
        source, target = np.zeros((2, slot.size), np.uint32)
        for draw in range(-(-level_count // RMAT_LEVELS_PER_DRAW)):
            if draw % 3 == 0:
                bits = generate_random_bits(slot, draw).view(np.int64)
            both = build_rmat_lookup_table().take(bits & (2**RMAT_DRAW_BITS - 1))
            bits >>= RMAT_DRAW_BITS
            source = source << RMAT_LEVELS_PER_DRAW | both >> 4
            target = target << RMAT_LEVELS_PER_DRAW | both & 15
        return source % 2**level_count, target % 2**level_count

    return Shape(2**level_count, row_count, generate_edges)


def define_uniform(id_count, row_count):
    return Shape(
        id_count,
        row_count,
        lambda slot: (generate_random_below(id_count, slot), generate_random_below(id_count, slot, 1)),
    )


def define_grid(two_way, one_way, scale):
    """Each cell has an edge east and an edge south, with a slot for each direction.

    `two_way` and `one_way` are probabilities in tenths.
    """
    side = isqrt(round(16 * MILLION * scale))

    def generate_edges(slot):
        backward, south, cell = slot & 1 == 1, slot & 2 == 2, slot >> 2
        kind = generate_random_below(10, slot >> 1)
        is_this_direction = (kind < two_way + one_way) & ((kind & 1 == 1) == backward)
        inside = np.where(south, cell // side, cell % side) < side - 1
        exists = inside & ((kind < two_way) | is_this_direction)
        cell, south, backward = cell[exists], south[exists], backward[exists]
        other = cell + np.where(south, np.uint32(side), np.uint32(1))
        return np.where(backward, other, cell), np.where(backward, cell, other)

    return Shape(side * side, 4 * side * side, generate_edges)


def define_citations(scale):
    id_count = round(10 * MILLION * scale)

    def generate_edges(slot):
        citing = slot // 5 + 1
        cited = generate_random_below(citing, slot)
        reverse = generate_random_below(10_000, slot, 1) == 0
        return np.where(reverse, cited, citing), np.where(reverse, citing, cited)

    return Shape(id_count, 5 * (id_count - 1), generate_edges)


def define_clusters(scale):
    id_count = 8 * round(2 * MILLION * scale)
    return Shape(
        id_count, 2 * id_count, lambda slot: (slot // 2, slot // 16 * 8 + generate_random_below(8, slot))
    )


def define_path(closed, scale):
    id_count = round(10 * MILLION * scale)
    return Shape(id_count, id_count if closed else id_count - 1, lambda slot: (slot, (slot + 1) % id_count))


def define_necklace(scale):
    triangle_count = round(10 * MILLION * scale) // 3

    def generate_edges(slot):
        first, step = slot // 4 * 3, slot % 4
        closes = step == 2
        return first + np.minimum(step, 2), np.where(closes, first, first + np.minimum(step + 1, 3))

    return Shape(3 * triangle_count, 4 * triangle_count - 1, generate_edges)


def define_hub(scale):
    """Half the rows join node 0 to each other node, in either direction; the rest are uniform."""
    leaf_count = round(10 * MILLION * scale)

    def generate_edges(slot):
        other = generate_random_below(leaf_count, slot) + 1
        centre = np.where(slot < leaf_count, np.uint32(0), other)
        leaf, inward = slot % leaf_count + 1, generate_random_below(2, slot, 1) == 0
        return np.where(inward, leaf, centre), np.where(inward, centre, leaf)

    return Shape(leaf_count + 1, 2 * leaf_count, generate_edges)


def define_planted(scale):
    """Each node points at 16 nodes: 80% in its own block of 200, and the rest anywhere."""
    id_count = 200 * max(2, round(20_000 * scale))

    def generate_edges(slot):
        source, is_internal = slot // 16, generate_random_below(10, slot) < 8
        internal = source // 200 * 200 + generate_random_below(200, slot, 1)
        return source, np.where(is_internal, internal, generate_random_below(id_count, slot, 2))

    return Shape(id_count, 16 * id_count, generate_edges)


def define_star(scale):
    leaf_count = round(10 * MILLION * scale)
    return Shape(leaf_count + 1, leaf_count, lambda slot: (np.zeros_like(slot), slot + 1))


def define_clique(scale):
    """The node count is odd, so that joining each node to the next half of a ring gives each pair once."""
    half = isqrt(round(5 * MILLION * scale))
    id_count = 2 * half + 1
    return Shape(
        id_count, id_count * half, lambda slot: (slot // half, (slot // half + slot % half + 1) % id_count)
    )


def define_bipartite(scale):
    side = isqrt(round(10 * MILLION * scale))
    return Shape(2 * side, side * side, lambda slot: (slot // side, side + slot % side))


# Each maps a scale, where 1 is full size, to a shape.
STANDARD_SHAPES = {
    "rmat20": partial(define_rmat, 20),
    "rmat22": partial(define_rmat, 22),
    "rmat24": partial(define_rmat, 24),
    "uniform": lambda scale: define_uniform(round(16 * MILLION * scale), round(32 * MILLION * scale)),
    "road": partial(define_grid, 5, 2),
    "lattice": partial(define_grid, 0, 10),
    "citations": define_citations,
    "clusters": define_clusters,
    "chain": partial(define_path, False),
    "ring": partial(define_path, True),
    "necklace": define_necklace,
}
SHAPES = STANDARD_SHAPES | {
    "hub": define_hub,
    "planted": define_planted,
    "star": define_star,
    "clique": define_clique,
    "bipartite": define_bipartite,
    "uniform2m": lambda scale: define_uniform(round(MILLION / 2 * scale), round(2 * MILLION * scale)),
}
