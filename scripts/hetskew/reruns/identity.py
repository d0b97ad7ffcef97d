"""Tell one input file from another, without reading all of a large one."""

import os
from functools import cache
from hashlib import sha256

BLOCKS, BLOCK_BYTES = 16, 2**18


@cache
def identity(path: str) -> dict[str, int | str]:
    """The size, and the SHA-256 of the whole file or of evenly spaced blocks from end to end."""
    size = os.path.getsize(path)
    with open(path, "rb") as stream:
        if size <= BLOCKS * BLOCK_BYTES:
            return {"bytes": size, "sha256": sha256(stream.read()).hexdigest()}
        digest = sha256()
        for block in range(BLOCKS):
            stream.seek(block * (size - BLOCK_BYTES) // (BLOCKS - 1))
            digest.update(stream.read(BLOCK_BYTES))
    return {"bytes": size, "sampled_sha256": digest.hexdigest()}
