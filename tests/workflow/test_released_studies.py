"""A study that a released version has run reruns in place, and gives a clean run's bytes."""

import os
import subprocess
import sys

import pytest

from running import hetskew
from shared_data import ROOT
from tiny_study import contents, finished_study, write_tiny_study

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("commit", ["4da3472", "547a9e0"])
def test_it_reruns_in_place_and_no_earlier_result_is_lost(commit, tmp_path_factory, tmp_path):
    release, study = tmp_path / "release", write_tiny_study(tmp_path / "study")
    release.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
    command = [sys.executable, "-c", "from hetskew.cli import main; main()", "run", "--cores", "2"]
    environment = os.environ | {"PYTHONPATH": str(release / "scripts")}
    subprocess.run(command, cwd=study, env=environment, check=True, capture_output=True)
    assert not (study / "intermediate/filter_sites").exists()
    earlier = contents(study / "results")
    del earlier[".manifest"]

    hetskew(study, "run", "--cores", 2)
    clean = finished_study(tmp_path_factory.getbasetemp())
    assert contents(study / "results") == contents(clean / "results")
    assert set(earlier.values()) <= set(contents(study / "intermediate/superseded").values())
