"""What every step script shares: a log, and a short message when the input is at fault."""

import errno
import gc
import logging
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from hetskew.errors import AnyPath, InputError

log = logging.getLogger("hetskew")
_PROBLEM = "PROBLEM "
_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


def problems_since(folder: AnyPath, started: float) -> list[str]:
    """The messages that this run's failed jobs left in their logs, on a cluster too."""
    logs = (path for path in sorted(Path(folder).rglob("*.log")) if path.stat().st_mtime >= started)
    texts = (path.read_text(encoding="utf-8", errors="replace") for path in logs)
    return list(dict.fromkeys(t.partition(_PROBLEM)[2].strip() for t in texts if _PROBLEM in t))


def disk_problem(error: BaseException) -> InputError | None:
    """A write that found no room, even if a library has reported it as another fault."""
    said = "".join(traceback.format_exception(error, limit=0))
    for words in _NO_ROOM:
        if words in said:
            cause = f"the disk is full, or a quota or file-size limit is reached ({words})"
            fix = "make room there and in TMPDIR, then run again: finished work is kept"
            return InputError(Path.cwd(), cause, fix)
    return None


@contextmanager
def _own_temporary_folder(log_path: AnyPath) -> Iterator[None]:
    """Keep the job's temporary files in a folder that its rerun finds, and clears after a kill."""
    key = sha256(os.fsencode(os.path.abspath(log_path))).hexdigest()[:16]
    folder = Path(tempfile.gettempdir(), f"hetskew-{os.getuid()}-{key}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    tempfile.tempdir = str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = None
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def step(log_path: AnyPath) -> Iterator[None]:
    """Log to the rule's log file. Warnings and the user's mistakes also reach the terminal."""
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    terminal.setFormatter(logging.Formatter("hetskew: %(message)s"))
    log.handlers, log.propagate = [terminal], False
    log.setLevel(logging.INFO)
    logging.addLevelName(logging.CRITICAL, _PROBLEM.strip())
    logging.raiseExceptions = False  # On a full disk the log cannot be written either.
    # Searching the imported modules for garbage, above all at exit, is a third of a short job.
    gc.freeze()
    try:
        file = logging.FileHandler(log_path, "w", encoding="utf-8")
        file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log.addHandler(file)
        with _own_temporary_folder(log_path):
            yield
    except Exception as error:
        if problem := disk_problem(error) or (isinstance(error, InputError) and error):
            log.critical("%s", problem)
        else:
            log.exception("This step failed, and not for a known fault in its input.")
        sys.exit(1)
    log.info("Finished.")
    gc.freeze()  # A step may import more.
