"""Run the real workflow as a user would, and read what it wrote."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

HETSKEW = str(Path(sys.executable).with_name("hetskew"))
TEXT_COLUMNS = ["chrom", "region", "dataset", "sample", "ref", "alt", "GT"]


def hetskew(folder, *arguments, ok=True):
    """Run the command in a folder, and give all that it printed."""
    done = subprocess.run(
        [HETSKEW, *map(str, arguments)],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (done.returncode == 0) == ok, done.stdout[-5000:]
    assert "Traceback" not in done.stdout, done.stdout[-5000:]
    return done.stdout


def write_study(folder, rows, **config):
    """Write the sheet and config.yaml of a study. `rows` are the sheet's, as dicts."""
    pd.DataFrame(rows).to_csv(folder / "samples.tsv", sep="\t", index=False)
    plain = {key: str(value) if isinstance(value, Path) else value for key, value in config.items()}
    (folder / "config.yaml").write_text(yaml.safe_dump({"samples": "samples.tsv", **plain}))


def run_study(folder, rows, *arguments, ok=True, **config):
    write_study(folder, rows, **config)
    return hetskew(folder, "run", *arguments, "--cores", 2, ok=ok)


def read(path):
    kinds = dict.fromkeys(TEXT_COLUMNS, str)
    return pd.read_csv(path, sep="\t", dtype=kinds, keep_default_na=False, na_values=[""])
