"""Reads on their way to an aligner."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Queries:
    """A batch of reads as they were sequenced, with mates interleaved."""

    sequences: list[str]
    paired: bool
    qualities: list[str] | None = None

    def __post_init__(self) -> None:
        if self.paired and len(self.sequences) % 2:
            raise ValueError("A paired batch needs an even number of reads.")
        if self.qualities is not None and len(self.qualities) != len(self.sequences):
            raise ValueError("Each read needs its qualities.")
