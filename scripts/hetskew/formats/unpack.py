"""Unpacks its input, if packed, in a process of its own: `python unpack.py < reads.bam`.

ISA-L inflates a BAM, and checks its CRCs, much faster than the zlib in pysam's htslib.
"""

import shutil
import signal
import sys

from xopen import xopen

if __name__ == "__main__":
    # If the reader stops first, its message is the one that tells why.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        with xopen(sys.stdin.buffer, "rb", threads=0) as stream:
            shutil.copyfileobj(stream, sys.stdout.buffer, 2**18)
    except Exception as error:
        sys.exit(f"[E::unpack] {error}")
