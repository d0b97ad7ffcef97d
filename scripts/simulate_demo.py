"""Simulate the demo study."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from hetskew.demo.study import simulate_study
from hetskew.job import step

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake.log[0]):
    folder = Path(snakemake.output[0]).parent
    with TemporaryDirectory(dir=folder) as scratch:
        simulate_study(Path(scratch), snakemake.params.settings["seed"])
        for path in map(Path, snakemake.output):
            os.replace(Path(scratch, path.name), path)
