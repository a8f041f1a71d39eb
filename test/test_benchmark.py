"""Smoke test of the benchmark: every suite runs at a small scale, and its results equal the references'."""

import json
import os
import sys

import pytest

from installation import ROOT, run_command

OPTIONS = "--scale=0.0002 --repeats=1 --workers=1 --device=cpu --references=scipy --set=shared_buffers=128MB"
# No reference implementation reads a filtered input.
UNVERIFIED_CASES = {"rmat22/filtered", "rmat22/view"}


@pytest.mark.parametrize(
    "suite, selection, measurement_count",
    [
        ("components", "--functions=scc", 11),
        ("traversals", "--shapes=road", 6),
        ("inputs", "--shapes=rmat22 --functions=wcc", 17),
        ("sizes", "", 4),
        ("fits", "", 7),
        ("cache", "--shapes=uniform", 5),
        ("statements", "--shapes=rmat22 --cases=text", 8),
        ("routes", "", 11),
        ("linking", "", 4),
        ("groups", "--cases=own_ids --functions=wcc,pagerank", 2),
        ("communities", "--shapes=rmat22", 3),
        ("structure", "--shapes=rmat22 --references=igraph --functions=bridges,spanning_forest", 2),
        ("paths", "", 3),
        ("models", "", 4),
        ("prediction", "", 1),
    ],
)
def test_suite_results_are_verified(suite, selection, measurement_count, tmp_path):
    output_path = tmp_path / "results.jsonl"
    command = [ROOT / "test/bench/run", suite, *OPTIONS.split(), *selection.split(), f"--json={output_path}"]
    run_command(command, env=os.environ | {"PYTHON": sys.executable})

    lines = map(json.loads, output_path.read_text().splitlines())
    measurements = [line for line in lines if line["implementation"] == "cpu"]
    assert len(measurements) == measurement_count
    assert {line["case"] for line in measurements if not line["check"].startswith("ok")} <= UNVERIFIED_CASES
