"""A file or folder appears whole, or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hetskew.errors import AnyPath


def scratch_folder(path: AnyPath) -> Path:
    """Always the same for one path, so that a rerun clears what a killed job left."""
    return Path(path).with_name(f".{Path(path).name}.partial")


def _keep_links_local(folder: Path, final: Path) -> None:
    """Make links within the working directory relative, so that a study can be moved."""
    for link in list(folder.iterdir()) if folder.is_dir() else []:
        if link.is_symlink() and (target := link.readlink()).is_relative_to(Path.cwd()):
            link.unlink()
            link.symlink_to(os.path.relpath(target, final))


@contextmanager
def atomic(path: AnyPath) -> Iterator[Path]:
    """A place to write a file or folder, which takes the real name only once it is complete."""
    final, scratch = Path(path), scratch_folder(path)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch / final.name
        _keep_links_local(scratch / final.name, final.resolve())
        os.replace(scratch / final.name, final)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
