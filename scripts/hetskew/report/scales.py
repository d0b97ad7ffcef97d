"""An axis's range and its ticks."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hetskew.arrays import Floats

_LEAST_SPAN = 1e-7  # Ticks have at most nine decimals.


@dataclass(frozen=True)
class Scale:
    """From `start`, at the left or the bottom, to `end`. `ticks` has each tick's label by value."""

    start: float
    end: float
    ticks: Mapping[float, str]
    is_log: bool = False
    font_size: float = 9
    slant: float = 0  # Of the labels on an x axis, in degrees.

    def share(self, values: ArrayLike) -> Floats:
        """Give how far along the axis each value lies, from 0 to 1."""
        along, ends = np.asarray(values, dtype=float), np.array([self.start, self.end])
        if self.is_log:
            along, ends = np.log(along), np.log(ends)
        return (along - ends[0]) / (ends[1] - ends[0])


def numbered(values: Iterable[float]) -> dict[float, str]:
    """Label ticks with their values, all to the fewest decimals that spell them."""
    exact = [round(float(value), 9) for value in values]
    decimals = next(n for n in range(10) if all(round(value, n) == value for value in exact))
    return {value: f"{value:.{decimals}f}".replace("-", "\N{MINUS SIGN}") for value in exact}


def between(low: float, high: float, steps: int = 8, whole: bool = False) -> Scale:
    """A linear scale, with ticks at round numbers that cut it into at most this many steps."""
    least = max((high - low) / steps, whole)
    power = 10.0 ** math.floor(math.log10(least))
    sizes = (power * factor for factor in (1, 2, 2.5, 5, 10))
    step = next(size for size in sizes if size >= least and not (whole and size % 1))
    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return Scale(low, high, numbered(step * multiple for multiple in multiples))


def around(*values: ArrayLike, steps: int = 8, whole: bool = False, margin: float = 0.05) -> Scale:
    """A linear scale that spans the finite ones of these values, with a margin at both ends."""
    every = np.concatenate([np.asarray(some, dtype=float).ravel() for some in values])
    every = every[np.isfinite(every)]
    low, high = (every.min(), every.max()) if len(every) else (0, 0)
    extra = margin * next(span for span in (high - low, abs(high), 1) if span > _LEAST_SPAN)
    return between(low - extra, high + extra, steps, whole)


def up_to(highest: float, steps: int = 4, whole: bool = False) -> Scale:
    """A linear scale for bars, from 0 to a little past the highest."""
    return between(0, 1.05 * (highest if highest > _LEAST_SPAN else 1), steps, whole)


def logarithmic(values: ArrayLike) -> Scale:
    """A log scale that spans these values, with plain numbers at its ticks."""
    low, high = np.min(values) / 1.15, np.max(values) * 1.15
    factors = (1,) if high / low > 300 else (1, 3) if high / low > 30 else (1, 2, 5)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    ticks = [factor * 10.0**power for power in powers for factor in factors]
    ticks = [tick for tick in ticks if low <= tick <= high] or list(between(low, high, 4).ticks)
    return Scale(low, high, {tick: f"{tick:,.10g}" for tick in ticks}, is_log=True)


def rows(count: int, names: Sequence[str] = (), margin: float = 0.5, font_size: float = 9) -> Scale:
    """A scale of this many rows, from the top down, with their names if any are given."""
    return Scale(count - 1 + margin, -margin, dict(enumerate(names)), font_size=font_size)
