import sys

import pytest

from install.venvs import install, run
from shared_data import ROOT


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A virtual environment outside the checkout, with the wheel at the pinned versions."""
    folder = tmp_path_factory.mktemp("wheel")
    run(ROOT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    (wheel,) = folder.glob("*.whl")
    return install(folder / "venv", "--constraint", ROOT / "constraints.txt", wheel)
