"""How much memory a run on one machine may plan with."""

import os
from collections.abc import Iterator
from pathlib import Path

# By the controller that /proc/self/cgroup names: version 2 names none.
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def _cgroup_limits(root: Path) -> Iterator[int]:
    """The bytes allowed by each control group around this process, such as a container's."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in _LIMIT_FILES:
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                file = root / "sys/fs/cgroup" / controller / folder / _LIMIT_FILES[controller]
                if file.exists() and (limit := file.read_text().strip()) != "max":
                    yield int(limit)


def memory_mb(root: Path = Path("/")) -> int:
    """Nine tenths of the memory, which leaves room for Snakemake and the system."""
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return int(0.9 * min([installed, *_cgroup_limits(root)]) / 1e6)
