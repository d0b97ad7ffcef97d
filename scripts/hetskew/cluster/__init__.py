"""What Snakemake's generic executor needs to know of Grid Engine, LSF and PBS."""

from pathlib import Path

# Relative to the study, where Snakemake runs the submit and status commands.
RECORDS = Path(".snakemake/cluster")
