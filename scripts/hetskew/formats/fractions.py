"""A column of reference fractions, and the fewest reads that could have given it."""

import numpy as np
import pandas as pd

from hetskew.arrays import Floats, Ints
from hetskew.errors import AnyPath, InputError

_MISSING = ("", ".", "na", "nan", "n/a", "#n/a", "#div/0!")
_MOST_DECIMALS = 7
_MOST_READS = 1000
_USUAL_READS = 30


def read_fractions(path: AnyPath, cells: pd.Series) -> Floats:
    """Numbers from 0 to 1, with a point or comma or as percentages. NaN where none is given."""
    text = cells.str.replace(",", ".").str.replace(r"\s*%$", "e-2", regex=True)
    fraction = pd.to_numeric(text, errors="coerce").to_numpy(float)
    bad = ~((fraction >= 0) & (fraction <= 1) | cells.str.lower().isin(_MISSING).to_numpy())
    if bad.any():
        first = int(bad.argmax())
        raise InputError(
            f"{path}, row {cells.index[first]}",
            f"the reference fraction is '{cells.iloc[first][:40]}', not a number from 0 to 1",
            "write it as in 0.52, or leave the cell empty",
        )
    return fraction


def implied_counts(fraction: Floats) -> tuple[Ints, Ints]:
    """Reference and alternative counts that stand for each fraction; none where it is NaN.

    The depth is the least that gives the fraction as written, which the true depth cannot be
    under. Since 0, 1/2 and 1 arise at any depth, a very low one is multiplied up to 30, or to
    the table's median if that is less.
    """
    given = ~np.isnan(fraction)
    ref, alt = np.zeros((2, len(fraction)), np.int64)
    if given.any():
        least = _least_depths(fraction[given])
        times = np.ceil(min(_USUAL_READS, np.median(least)) / least)
        ref[given] = times * np.round(fraction[given] * least)
        alt[given] = times * least - ref[given]
    return ref, alt


def _least_depths(fraction: Floats) -> Ints:
    # The table's precision is that of most rows: writers drop the zeros at the end of some.
    rounded = (
        decimals
        for decimals in range(1, _MOST_DECIMALS)
        if np.mean(np.abs(fraction.round(decimals) - fraction) < 1e-12) >= 0.9
    )
    tolerance = 0.5 * 10.0 ** -next(rounded, _MOST_DECIMALS) + 1e-12
    values, kind = np.unique(fraction, return_inverse=True)
    least, pending = np.full(len(values), _MOST_READS), np.arange(len(values))
    for depth in range(1, _MOST_READS):
        reads = values[pending] * depth
        fits = np.abs(reads - reads.round()) <= tolerance * depth
        least[pending[fits]], pending = depth, pending[~fits]
    return least[kind]
