"""Public graphs with known results, read from GPUGRAPH_DATA/graphs."""

import csv
import gzip
import json

import pytest

from support.modes import run_with_both_algorithms

GRAPHS = [
    "soc-slashdot0902",
    "wiki-vote",
    "cit-hepth",
    "soc-sign-bitcoin-otc",
    "web-cs-stanford",
    "road-rome99",
    "road-osm-andorra",
    "openflights-routes",
    "stanford-scc-80000",
]
LDBC_UNREACHED = ("9223372036854775807", "Infinity")


@pytest.fixture
def graphs(public_data):
    return public_data / "graphs"


def read_text(path):
    return gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()


def read_records(path):
    return list(csv.DictReader(read_text(path).splitlines()))


def load_edges(db, path, key_type="bigint"):
    text = read_text(path)
    header = text[: text.index("\n")].strip().split(",")
    columns = ", ".join(f"{name} {key_type if name in ('source', 'target') else 'float8'}" for name in header)
    db.load_csv("edges", columns, text)


@run_with_both_algorithms
@pytest.mark.parametrize("name", GRAPHS)
def test_published_statistics(db, graphs, name):
    statistics = json.loads((graphs / "expected.json").read_text())["graphs"][name]
    key_type = statistics["key_type"]
    load_edges(db, graphs / statistics["file"], key_type)

    for kind in ("scc", "wcc"):
        summary = f"SELECT count(*), count(DISTINCT component), max(size) FROM gpu_{kind}('edges', NULL::{key_type})"
        assert db.fetch_row(summary) == (
            statistics["vertices"],
            statistics[f"{kind}_count"],
            statistics[f"largest_{kind}"],
        )
    assert db.get_last_run()["rows_read"] == statistics["rows"]
    largest = (
        f"SELECT size FROM gpu_scc('edges', NULL::{key_type}) WHERE node = component ORDER BY 1 DESC LIMIT 5"
    )
    assert [size for (size,) in db.fetch_rows(largest)] == statistics["top5_scc"]

    for function, column in [("bfs", "depth"), ("shortest_paths", "distance")]:
        if search := statistics.get(function):
            call = f"gpu_{function}('edges', ARRAY['{search['source']}'::{key_type}])"
            expected = (search["reached"], search[f"max_{column}"], search[f"sum_{column}"])
            assert db.fetch_row(f"SELECT count(*), max({column}), sum({column}) FROM {call}") == expected


@run_with_both_algorithms
def test_stanford_course_cases(db, graphs):
    load_edges(db, graphs / "stanford-scc/edges.csv.gz")
    cases = read_records(graphs / "stanford-scc/expected.csv")
    assert len(cases) == 40
    for case in cases:
        call = f"gpu_scc('SELECT source, target FROM edges WHERE case_id = {case['case_id']}')"
        sizes = [
            size
            for (size,) in db.fetch_rows(f"SELECT size FROM {call} WHERE node = component ORDER BY 1 DESC")
        ]
        padded = sizes + [1] * int(case["isolated_vertices"]) + [0] * 5
        assert padded[:5] == [int(case[f"scc{rank}"]) for rank in range(1, 6)], case


@run_with_both_algorithms
def test_ldbc_graphalytics(db, graphs):
    cases = read_records(graphs / "ldbc/cases.csv")
    assert len(cases) == 16
    for case in cases:
        load_edges(db, graphs / "ldbc" / case["edges"])
        call, tolerance = {
            "wcc": ("gpu_wcc('edges')", 0),
            "bfs": ("gpu_bfs('edges', {source_vertex})", 0),
            "sssp": ("gpu_shortest_paths('edges', {source_vertex})", 1e-12),
            "pr": (
                "gpu_pagerank('SELECT source, target FROM edges', damping => {damping}, tolerance => 0,"
                " max_iterations => {iterations})",
                1e-4,
            ),
        }[case["algorithm"]]
        expected_records = (record.values() for record in read_records(graphs / "ldbc" / case["expected"]))
        expected = {
            int(node): float(value) for node, value in expected_records if value not in LDBC_UNREACHED
        }
        actual = {node: value for node, value, _ in db.call_function(call.format(**case))}
        assert actual == pytest.approx(expected, rel=tolerance), case


@run_with_both_algorithms
@pytest.mark.parametrize("edges", ["edges.csv", "edges_original.csv"])
def test_pgrouting_sample(db, graphs, edges):
    load_edges(db, graphs / "pgrouting" / edges)
    for function, expected_file in [
        ("gpu_scc", "strong_components.csv"),
        ("gpu_wcc", "connected_components.csv"),
    ]:
        records = read_records(graphs / "pgrouting" / expected_file)
        expected = sorted((int(record["node"]), int(record["component"])) for record in records)
        assert [row[:2] for row in db.call_function(f"{function}('edges')")] == expected
