"""Checks META.json against version 1.0.0 of the PGXN Meta Spec, and against the files it describes."""

import json
import re

REQUIRED_KEYS = {"name", "abstract", "version", "maintainer", "license", "provides", "meta-spec"}
OPTIONAL_KEYS = {"description", "generated_by", "no_index", "prereqs", "release_status", "resources", "tags"}
SEMANTIC_VERSION = re.compile(r"(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[0-9A-Za-z.-]+)?")


def test_metadata_is_valid_for_pgxn(source_directory):
    meta = json.loads((source_directory / "META.json").read_text())
    assert REQUIRED_KEYS <= meta.keys() <= REQUIRED_KEYS | OPTIONAL_KEYS, list(meta)
    assert all(meta.values())
    assert meta["meta-spec"]["version"] == "1.0.0"
    assert meta["license"] == "postgresql"
    assert meta["release_status"] in ("stable", "testing", "unstable")
    assert all(re.fullmatch(r"[^/\\\x00-\x1f]{2,255}", tag) for tag in meta["tags"]), meta["tags"]
    assert SEMANTIC_VERSION.fullmatch(meta["prereqs"]["runtime"]["requires"]["PostgreSQL"])

    extension = meta["provides"][meta["name"]]
    control = (source_directory / f"{meta['name']}.control").read_text()
    version = re.search(r"default_version = '(.*)'", control).group(1)
    assert SEMANTIC_VERSION.fullmatch(version)
    assert meta["version"] == extension["version"] == version
    assert (source_directory / extension["file"]).is_file(), extension["file"]
