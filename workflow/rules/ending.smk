# What the terminal shows when a run ends.

import time

from hetskew.job import problems_since

STARTED = time.time()


onerror:
    for message in problems_since("logs", STARTED):
        logger.error(f"\nhetskew: {message}")
