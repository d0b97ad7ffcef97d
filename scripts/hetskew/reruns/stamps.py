"""An input whose date tells Snakemake that an output is out of date.

Most outputs have a hash in their name, and need none. This is for those whose name is fixed.
"""

import os
import time
from hashlib import sha256

from hetskew.reruns.fingerprints import SCRATCH


def stamp(output: str, *, is_outdated: bool) -> str:
    """Give a file that is newer than the output if, and only if, that is outdated."""
    path = SCRATCH / "stamps" / sha256(os.fsencode(output)).hexdigest()[:16]
    path.parent.mkdir(parents=True, exist_ok=True)
    if is_outdated:
        # Snakemake overlooks a new date on a small file whose content is the same.
        path.write_text(str(time.time_ns()))
        if os.path.exists(output) and os.path.getmtime(output) >= path.stat().st_mtime:
            os.utime(output, (1, 1))  # It was copied from a machine whose clock is ahead.
    else:
        path.touch()
        os.utime(path, (1, 1))
    return str(path)
