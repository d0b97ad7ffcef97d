"""The last commit installs from a git URL, and works at both ends of the declared ranges.

Those ends include the oldest Snakemake that is allowed, and the newest.
"""

import pytest

from install import venvs
from shared_data import ROOT

pytestmark = pytest.mark.slow

OLDEST = [
    f"{name}=={bound.version}"
    for name, bounds in venvs.specifiers(venvs.PROJECT["dependencies"]).items()
    for bound in bounds
    if bound.operator == ">="
]


@pytest.mark.parametrize("pins", [[], OLDEST], ids=["newest", "oldest"])
def test_the_demo_runs(pins, tmp_path):
    prefix = venvs.install(tmp_path / "venv", f"git+{ROOT.as_uri()}", *pins)
    venvs.run(tmp_path, prefix / "bin/hetskew", *venvs.SHORT_DEMO)
    venvs.check_demo(tmp_path)
