"""Runs each file of sql/ under pg_regress. After a deliberate change, GPUGRAPH_ACCEPT=1 rewrites expected/."""

import os
import shutil
import subprocess

import pytest

from installation import ROOT
from support.modes import run_on_both_devices

NAMES = sorted(path.stem for path in (ROOT / "sql").glob("*.sql") if "--" not in path.stem)


@run_on_both_devices
@pytest.mark.parametrize("name", NAMES)
def test_regression(db, settings, name, tmp_path):
    installation = db.cluster.installation
    command = [
        installation.get_directory("pkglibdir") / "pgxs/src/test/regress/pg_regress",
        f"--bindir={installation.bindir}",
        f"--inputdir={ROOT}",
        "--load-extension=gpugraph",
        name,
    ]
    options = {"PGOPTIONS": f"-c gpugraph.device={settings['gpugraph.device']}"}
    process = subprocess.run(
        command, env=db.cluster.env | options, cwd=tmp_path, capture_output=True, text=True
    )

    if os.environ.get("GPUGRAPH_ACCEPT"):
        shutil.copy(tmp_path / f"results/{name}.out", ROOT / "expected")
    differences = "".join(path.read_text() for path in tmp_path.glob("regression.diffs"))
    assert process.returncode == 0, differences or process.stdout + process.stderr
