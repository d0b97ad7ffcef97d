"""The quick part of benchmarks/calibration.py, which must meet every target."""

import runpy
from pathlib import Path

import pandas as pd

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration.py"))


def test_the_quick_grid_meets_every_target():
    table = BENCHMARK["measure"](BENCHMARK["quick_grid"](), seed=1, seeds=2)
    assert table["misses"].tolist() == [""] * 5
    assert (table["true"][1:] > 300).all()


def test_every_kind_of_miss_is_named():
    bad = {"p<0.05": 7, "p<0.001": 0.3, "FDR": 7, "coverage": 92, "of oracle": 89, "x published": 2}
    assert BENCHMARK["misses"](BENCHMARK["BASE"], pd.Series(bad)) == list(bad)
