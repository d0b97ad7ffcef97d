"""What every step script shares: a log, and a short message when the input is at fault."""

import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hetskew.errors import AnyPath, InputError

log = logging.getLogger("hetskew")
_PROBLEM = "PROBLEM "


def problems_since(folder: AnyPath, started: float) -> list[str]:
    """The messages that this run's failed jobs left in their logs, on a cluster too."""
    logs = (path for path in sorted(Path(folder).rglob("*.log")) if path.stat().st_mtime >= started)
    texts = (path.read_text(encoding="utf-8", errors="replace") for path in logs)
    return list(dict.fromkeys(t.partition(_PROBLEM)[2].strip() for t in texts if _PROBLEM in t))


@contextmanager
def step(log_path: AnyPath) -> Iterator[None]:
    """Log to the rule's log file. Warnings and the user's mistakes also reach the terminal."""
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    terminal.setFormatter(logging.Formatter("hetskew: %(message)s"))
    file = logging.FileHandler(log_path, "w", encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers, log.propagate = [file, terminal], False
    log.setLevel(logging.INFO)
    logging.addLevelName(logging.CRITICAL, _PROBLEM.strip())
    # Searching the imported modules for garbage, above all at exit, is a third of a short job.
    gc.freeze()
    try:
        yield
    except InputError as error:
        log.critical("%s", error)
        sys.exit(1)
    except Exception:
        log.exception("This step failed, and not for a known fault in its input.")
        sys.exit(1)
    log.info("Finished.")
    gc.freeze()  # A step may import more.
