"""Fit a dataset's null: its reference fraction and its overdispersion."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from hetskew.arrays import Floats, Ints
from hetskew.models.baseline import Baseline, combined_rho, site_terms
from hetskew.models.betabinom import MAX_RHO, MIN_RHO, bounded_rho, log_pmf, score
from hetskew.models.counts import checked_counts, distinct_rows, with_pseudocount
from hetskew.models.mixture import Sites
from hetskew.models.robust import along_depth, fit_robust

METHODS = ("robust", "single", "linear")
MIN_SITES = 20
MIN_SITES_FOR_SLOPE = 100
CONSERVATIVE_RHO = 0.1

_LOGIT_RHO_RANGE = (float(logit(MIN_RHO)), float(logit(MAX_RHO)))
_LOGIT_FRACTION_RANGE = (float(logit(0.01)), float(logit(0.99)))


@dataclass(frozen=True)
class Null:
    """The beta-binomial that a dataset's balanced sites follow. Every field is plain JSON.

    Attributes:
        fraction: The expected reference fraction of a balanced site.
        rho: The overdispersion at the median depth, as a summary. Tests use `rho_at`.
        method: The `dispersion` setting that was asked for.
        sites: The number of sites that were deep enough to fit on.
        note: Empty, or why the fit is not the one that was asked for.
        intercept, slope: logit(rho) = intercept + slope * depth + shift.
        shallow_depth, shallow_shift, deep_depth, deep_shift: The shift at two depths, and beyond
            them. It is 0 at their geometric mean, and linear in log depth between the three.
    """

    fraction: float
    rho: float
    method: str
    sites: int
    note: str
    intercept: float
    slope: float
    shallow_depth: float = 1.0
    shallow_shift: float = 0.0
    deep_depth: float = 1.0
    deep_shift: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.fraction < 1:
            raise ValueError(f"fraction must lie between 0 and 1, not {self.fraction!r}")
        if not np.isfinite([self.intercept, self.slope, self.shallow_shift, self.deep_shift]).all():
            raise ValueError("intercept, slope and the shifts must be finite")
        if not 1 <= self.shallow_depth <= self.deep_depth < np.inf:
            raise ValueError("shallow_depth must lie between 1 and deep_depth")

    def rho_at(self, depth: ArrayLike) -> Floats:
        """Give rho, held from 1e-6 to 0.9, at each depth. Depths include any pseudocounts."""
        reads, ends = np.asarray(depth, dtype=float), (self.shallow_depth, self.deep_depth)
        shift = along_depth(reads, ends, [self.shallow_shift, 0, self.deep_shift])
        return bounded_rho(self.intercept + self.slope * reads + shift)


def fit_null(
    ref_count: ArrayLike,
    alt_count: ArrayLike,
    *,
    dispersion: str = "robust",
    null_fraction: float | Literal["estimate"] = "estimate",
    pseudocount: float = 0,
    min_count: int = 10,
    baseline: Baseline | None = None,
) -> Null:
    """Fit the null that a dataset's balanced sites follow.

    Args:
        ref_count, alt_count: Raw counts at all the covered sites of one dataset.
        dispersion: "robust" to tell noise from real imbalance. The published fits take every site
            to be balanced: "single" has one rho, and "linear" has logit(rho) linear in depth.
        null_fraction: The reference fraction of a balanced site, or "estimate".
        pseudocount: Added to both alleles. Give the tests the same value.
        min_count: The published fits leave out sites with fewer raw reads. "robust" uses all
            with two or more, since regions of shallow SNPs are tested with its null too.
        baseline: The DNA's fraction at each site. The null is then the bias and the noise that
            the dataset adds to it, and sites without DNA are left out.

    Returns:
        The null. With too few sites it is a conservative or simpler one, and `note` says so.

    Raises:
        ValueError: For negative, fractional, missing or unequally long counts, or a bad setting.
    """
    if dispersion not in METHODS:
        raise ValueError(f"dispersion must be one of {', '.join(METHODS)}, not {dispersion!r}")
    fixed = _fixed_fraction(null_fraction)
    raw_ref, raw_alt = checked_counts(ref_count, alt_count)
    deep = raw_ref + raw_alt >= (2 if dispersion == "robust" else max(min_count, 1))
    offset, dna_rho = site_terms(baseline, len(deep))
    if baseline is not None:
        deep &= baseline.known
    ref, alt = with_pseudocount(raw_ref[deep], raw_alt[deep], pseudocount)
    sites = len(ref)

    if sites < MIN_SITES:
        note = (
            f"too few sites to fit ({sites} with enough reads, {MIN_SITES} needed), "
            f"so a conservative null with rho {CONSERVATIVE_RHO} was used"
        )
        intercept = float(logit(CONSERVATIVE_RHO))
        return Null(fixed or 0.5, CONSERVATIVE_RHO, dispersion, sites, note, intercept, 0.0)

    median_depth = float(np.median(ref + alt))
    counts = (raw_ref[deep], raw_alt[deep]) if dispersion == "robust" else (ref, alt)
    columns = np.array([*counts, offset[deep], dna_rho[deep]])
    rows, kind = distinct_rows(*columns)
    if dispersion == "robust":
        return _robust_null(columns[:, rows], np.bincount(kind), fixed, pseudocount, median_depth)

    sloped, note = dispersion == "linear", ""
    if sloped and sites < MIN_SITES_FOR_SLOPE:
        sloped = False
        note = (
            f"too few sites to fit a trend with depth ({sites} with enough reads, "
            f"{MIN_SITES_FOR_SLOPE} needed), so one rho was used"
        )
    fraction, intercept, slope = _maximise(columns[:, rows], np.bincount(kind), fixed, sloped)
    rho = float(bounded_rho(intercept + slope * median_depth))
    return Null(fraction, rho, dispersion, sites, note, intercept, slope)


def _fixed_fraction(null_fraction: float | str) -> float | None:
    if null_fraction == "estimate":
        return None
    if not isinstance(null_fraction, Real) or not 0 < float(null_fraction) < 1:
        raise ValueError(
            f'null_fraction must be "estimate" or lie between 0 and 1, not {null_fraction!r}'
        )
    return float(null_fraction)


def _robust_null(
    columns: Floats, repeats: Ints, fixed: float | None, pseudocount: float, median_depth: float
) -> Null:
    """Fit these distinct sites' raw counts, since a pseudocount would hide shallow sites' noise."""
    ref, alt, offset, dna_rho = columns
    fit = fit_robust(Sites(ref, alt, offset, dna_rho, repeats.astype(float)), fixed)
    shallow, middle, deep = fit.levels.tolist()
    low, high = (depth + 2 * pseudocount for depth in fit.depths)
    trend = (low, shallow - middle, high, deep - middle)
    null = Null(fit.fraction, 0.0, "robust", int(repeats.sum()), "", middle, 0.0, *trend)
    return replace(null, rho=float(null.rho_at(median_depth)))


def _maximise(
    columns: Floats, repeats: Ints, fixed: float | None, sloped: bool
) -> tuple[float, float, float]:
    """Give the fraction, intercept and slope that best fit these distinct sites."""
    from scipy.optimize import minimize  # Slow to import, and jobs that only test do not need it.

    ref, alt, offset, dna_rho = columns
    # Sums, never dot products, whose rounding would depend on the BLAS thread count.
    weight = repeats / repeats.sum()
    depth = ref + alt
    # Depth in units of its geometric mean, which a few very deep sites hardly move.
    unit = float(np.exp((weight * np.log(depth)).sum()))
    excess = depth / unit - 1
    low, high = _LOGIT_RHO_RANGE

    def loss(parameters: Floats) -> tuple[float, Floats]:
        bias, level, trend = parameters
        logit_rho = level + trend * excess
        own_rho = bounded_rho(logit_rho)
        log_odds, rho = bias + offset, combined_rho(own_rho, dna_rho)
        by_odds, by_rho = score(ref, alt, log_odds, rho)
        by_rho = np.where((low <= logit_rho) & (logit_rho <= high), by_rho * (own_rho / rho), 0)
        gradient = [-(weight * term).sum() for term in (by_odds, by_rho, by_rho * excess)]
        return -(weight * log_pmf(ref, alt, log_odds, rho)).sum(), np.array(gradient)

    if fixed is None:
        odds_range = _LOGIT_FRACTION_RANGE
    else:
        odds_range = (float(logit(fixed)), float(logit(fixed)))
    log_odds = np.clip(logit((weight * ref / depth).sum()), *odds_range)
    # The likelihood is flat at small rho, so start from the best of a scan.
    scan = (np.array([log_odds, level, 0]) for level in np.linspace(low, high, 12))
    best = min(scan, key=lambda start: loss(start)[0])
    # The slope is freed only once one rho has been fitted, so it can only improve on that.
    trend_ranges: list[tuple[float, float]] = [(0, 0)]
    if sloped and np.ptp(depth) > 0:
        trend_ranges.append((-np.inf, np.inf))
    for trend_range in trend_ranges:
        best = minimize(
            loss,
            best,
            jac=True,
            method="L-BFGS-B",
            bounds=[odds_range, _LOGIT_RHO_RANGE, trend_range],
            options={"ftol": 1e-14, "gtol": 1e-8},
        ).x
    return fixed or float(expit(best[0])), float(best[1] - best[2]), float(best[2] / unit)
