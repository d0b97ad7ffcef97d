# What the terminal shows when a run ends.

import atexit
import sys
import time

from hetskew.job import problems_since

STARTED = time.time()


onerror:
    # At exit, so that the causes stand below Snakemake's own last lines.
    if messages := problems_since("logs", STARTED):
        atexit.register(print, "", *messages, sep="\nhetskew: ", file=sys.stderr)
