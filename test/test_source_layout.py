"""The direction of includes, from the compiler's dependency lists."""

import graphlib
import os
import subprocess
from pathlib import Path

import pytest

from installation import ROOT

# A directory includes only itself, src/common, and the rows above it in its own list.
EXTENSION_LAYERS = [
    [f"src/pg/{name}"] for name in ["base", "ipc", "query", "keys", "reader", "call", "cache", "result"]
] + [["src/pg"]]
ENGINE_LAYERS = [[f"kernels/{name}"] for name in ["runtime", "backend", "primitives", "dataset"]]
ENGINE_LAYERS += [["kernels/graph", "kernels/fit"], ["src/engine"]]
ALLOWED = {"src/common": {"src/common"}} | {
    directory: {"src/common", directory, *sum(layers[:index], [])}
    for layers in (EXTENSION_LAYERS, ENGINE_LAYERS)
    for index, row in enumerate(layers)
    for directory in row
}


def get_layer(path):
    return max((directory for directory in ALLOWED if path.startswith(directory + "/")), key=len)


def get_module(path):
    """A header and the source files that implement it are one module."""
    return os.path.splitext(path)[0].removesuffix("_host")


@pytest.fixture(scope="module")
def dependencies():
    """Every file that each source file and header includes, directly or not, on either back end."""
    paths = [
        str(path.relative_to(ROOT))
        for directory in ("src", "kernels")
        for path in (ROOT / directory).rglob("*")
        if path.suffix in (".c", ".h", ".cu", ".cuh")
    ]
    found = {path: set() for path in paths}
    # -MG lists the headers of PostgreSQL and CUDA without opening them.
    command = ["gcc", "-MM", "-MG", "-nostdinc", "-Isrc", "-Ikernels", "-DPG_VERSION_NUM=180000", "-x", "c"]
    for back_end in ([], ["-D__CUDACC__"]):
        rules = subprocess.check_output([*command, *back_end, *paths], cwd=ROOT, text=True)
        for rule in rules.replace("\\\n", "").splitlines():
            _, path, *included = rule.split()
            found[path].update(map(os.path.normpath, included))
    assert "kernels/backend/cuda/launch.cuh" in found["kernels/graph/wcc.c"]
    return found


def test_includes_follow_the_layers(dependencies):
    violations = [
        (path, header)
        for path, headers in dependencies.items()
        for header in headers & dependencies.keys()
        if get_layer(header) not in ALLOWED[get_layer(path)]
    ]
    assert violations == []


def test_modules_have_no_cycle(dependencies):
    sorter = graphlib.TopologicalSorter()
    for path, headers in dependencies.items():
        sorter.add(get_module(path), *{get_module(header) for header in headers} - {get_module(path)})
    assert "src/common/descriptor" in list(sorter.static_order())


def test_only_the_extension_includes_postgres(dependencies):
    users = {path for path, headers in dependencies.items() if "postgres.h" in headers}
    assert users == {path for path in dependencies if Path(path).is_relative_to("src/pg")}


def test_nvcc_compiles_no_descriptor(dependencies):
    users = {path for path, headers in dependencies.items() if "src/common/descriptor.h" in headers}
    assert users and not [path for path in users if path.startswith("kernels/")]
