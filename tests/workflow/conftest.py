import pytest

from tiny_study import copy_study, finished_study


@pytest.fixture
def study(tmp_path_factory, tmp_path):
    return copy_study(finished_study(tmp_path_factory.getbasetemp()), tmp_path / "study")
