"""An aligner that is a program of its own: FASTQ files in, SAM out."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pysam

from hetskew.bias.commands import PREFIX, PRESETS, SETTING, fill_template, run_program
from hetskew.bias.queries import Queries
from hetskew.errors import InputError

INDEX_PATH_FILE = "index_path.txt"  # What a template's {index} stands for.
DEFAULT_QUALITY = "I"
_FASTQS = {False: {"reads": "single.fq"}, True: {"reads": "first.fq", "mates": "second.fq"}}
_NOT_PRIMARY = pysam.FSECONDARY | pysam.FSUPPLEMENTARY


class Program:
    """Runs once for the single reads and once for the pairs, since an index is slow to load."""

    def __init__(self, name: str, index_folder: Path, threads: int) -> None:
        self._name, self._index_folder, self._threads = name, index_folder, threads
        self.seconds = 0.0

    def align(self, batches: Iterable[Queries]) -> Iterator[tuple[int, pysam.AlignedSegment]]:
        """Primary alignments in the program's order, each with its read's number over all batches.

        A program may leave out the reads that it could not align.
        """
        with TemporaryDirectory() as scratch:
            for paired in _write_fastqs(batches, Path(scratch)):
                with self._run(Path(scratch), paired) as sam:
                    for record in sam:
                        flag = record.flag
                        if paired and not flag & pysam.FPAIRED:
                            raise ValueError("mates came back as single reads")
                        if not flag & _NOT_PRIMARY:
                            yield int(record.query_name or "") + bool(flag & pysam.FREAD2), record

    def contigs(self) -> dict[str, int]:
        """The index's contigs and lengths, from the header of a trial run."""
        paired = "{mates}" in self._name
        with TemporaryDirectory() as scratch:
            _write_fastqs([Queries(["ACGTTGCA" * 6] * 2, paired)], Path(scratch))
            with self._run(Path(scratch), paired) as sam:
                return dict(zip(sam.references, sam.lengths, strict=True))

    @contextmanager
    def _run(self, scratch: Path, paired: bool) -> Iterator[pysam.AlignmentFile]:
        values: dict[str, object] = {"threads": self._threads}
        preset = PRESETS.get((self._name, paired))
        if preset:
            # Short relative names, since both presets trip over odd characters in a path.
            if not (scratch / "folder").exists():
                (scratch / "folder").symlink_to(self._index_folder)
            values |= {"index": f"folder/{PREFIX}", **_FASTQS[paired]}
        elif paired and "{mates}" not in self._name:
            cause = "the reads are paired, but the command has no {mates}"
            raise InputError(SETTING, cause, "add {mates} where the second FASTQ file goes")
        else:
            values["index"] = (self._index_folder / INDEX_PATH_FILE).read_text()
            values |= {field: scratch / name for field, name in _FASTQS[paired].items()}
        words = fill_template(preset or self._name, values)
        output = scratch / "aligned.sam"
        start = perf_counter()
        run_program(words, output, scratch if preset else None)
        self.seconds += perf_counter() - start
        try:
            with pysam.AlignmentFile(str(output)) as sam:
                yield sam
        except (OSError, ValueError) as error:
            cause = f"{words[0]} did not write these reads as SAM ({error})"
            fix = "have it write SAM to standard output, with a header and the reads' own names"
            raise InputError(SETTING, cause, fix) from error


def _write_fastqs(batches: Iterable[Queries], folder: Path) -> list[bool]:
    """Name each read by its number, or its first mate's. Give the pairings that occurred."""
    first, pairings = 0, set()
    with ExitStack() as stack:
        streams = {
            paired: [stack.enter_context(open(folder / name, "w")) for name in names.values()]
            for paired, names in _FASTQS.items()
        }
        for batch in batches:
            step = 1 + batch.paired
            qualities = batch.qualities or [DEFAULT_QUALITY * len(s) for s in batch.sequences]
            for mate, stream in enumerate(streams[batch.paired]):
                reads = zip(count(first, step), batch.sequences[mate::step], qualities[mate::step])
                stream.write("".join([f"@{n}\n{bases}\n+\n{phred}\n" for n, bases, phred in reads]))
            if batch.sequences:
                pairings.add(batch.paired)
            first += len(batch.sequences)
    return sorted(pairings)
