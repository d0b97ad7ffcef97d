"""Runs pysam's samtools as a process of its own: `python samtools.py view ...`.

It then streams through a pipe, works beside the reader, and cannot take the reader down.
"""

import sys

import pysam

if __name__ == "__main__":
    try:
        getattr(pysam, sys.argv[1])(*sys.argv[2:], catch_stdout=False)
    except pysam.SamtoolsError as error:
        sys.exit(error.value.partition("stderr=")[2] or "samtools failed")
