"""Runs the SQL of the manual. A `text` block that comes next after a `sql` block is psql's output for it."""

import re

import pytest

from installation import ROOT
from support.modes import run_on_both_devices

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SEPARATOR = "-- end of block --"
PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/recipes/[a-z]*.md"))]


def extract_examples(page):
    """Pairs of SQL and its expected output, which is None where the page shows none."""
    blocks = FENCE.findall(page) + [("", "")]
    return [
        (code, following if following_language == "text" else None)
        for (language, code), (following_language, following) in zip(blocks, blocks[1:])
        if language == "sql"
    ]


def get_nonblank_lines(output):
    return [line.rstrip() for line in output.splitlines() if line.strip()]


@run_on_both_devices
@pytest.mark.parametrize("path", PAGES)
def test_examples(db, settings, create_database, path):
    blocks = extract_examples((ROOT / path).read_text())
    assert blocks
    script = "".join(f"{code}\\echo {SEPARATOR}\n" for code, _ in blocks)
    if "CREATE EXTENSION gpugraph" not in script:
        script = "CREATE EXTENSION gpugraph;\n" + script
    script = (
        f"SET gpugraph.device = {settings['gpugraph.device']}; SET client_min_messages = warning;\n{script}"
    )

    outputs = db.cluster.run_psql("--quiet", "--dbname", create_database(), input=script).split(SEPARATOR)

    assert len(outputs) == len(blocks) + 1
    for (code, expected), output in zip(blocks, outputs):
        if expected is not None:
            assert get_nonblank_lines(output) == get_nonblank_lines(expected), f"{code}\n{output}"


def test_links_lead_to_files():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
