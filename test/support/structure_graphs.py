"""Inputs that the tests of communities, cores and triangles share."""

import gzip
import itertools
import json

import numpy as np
from scipy import sparse

PUBLIC_GRAPHS = ["karate", "lesmis", "football", "polbooks", "email-eu-core", "email-enron"]

# A clique on 1 to 4, then 4-5, 5-6 four times, self-loops on 6 and 7, and a node without an edge.
MULTIGRAPH_ROWS = (
    "VALUES (1, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 4), (4, 5), "
    "(5, 6), (5, 6), (5, 6), (6, 5), (6, 6), (7, 7), (8, NULL)"
)


def make_clique(node_count):
    return np.array(list(itertools.combinations(range(node_count), 2)))


def make_complete_bipartite(left_count, right_count):
    return np.array(list(itertools.product(range(left_count), range(left_count, left_count + right_count))))


def build_simple_adjacency(edges):
    node_count = edges.max() + 1
    sources, targets = edges[edges[:, 0] != edges[:, 1]].T
    directed = sparse.csr_matrix((np.ones(len(sources)), (sources, targets)), shape=(node_count, node_count))
    return ((directed + directed.T) > 0).astype(int)


def load_public_graph(db, public_data, name):
    """Creates the table `edges`, with text keys, and returns the graph's published values."""
    text = gzip.decompress((public_data / f"graphs/{name}.csv.gz").read_bytes()).decode()
    value_columns = "".join(f", {column} float8" for column in text.partition("\n")[0].split(",")[2:])
    db.load_csv("edges", f"source text, target text{value_columns}", text)
    return json.loads((public_data / "graphs/expected-structure.json").read_text())[name]
