"""Whether the replicates of a dataset show the same imbalance, and which of them does not."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc, chdtr, ndtr

from hetskew.arrays import Floats, Ints, starts_run

MIN_READS = 10
DEEP_READS = 20
MIN_SITES = 10
MOST_NOISE = 0.05  # The rho between replicates beyond which they differ, and are not just noisy.
MAX_PVAL = 1e-4
MIN_DIFFERING = 0.01
MAX_OPPOSED_CORRELATION = -0.1

_FAR = 3.0  # In standard deviations.
_CORE = 2.5
_CORE_VARIANCE = chdtr(3, _CORE**2) / chdtr(1, _CORE**2)


class Agreement(NamedTuple):
    """One library against a sum of others. The columns are those of `replicates.tsv`."""

    sites: int
    correlation: float = np.nan
    replicate_rho: float = np.nan
    differing_fraction: float = np.nan
    pval: float = np.nan
    discordant: bool = False


def replicate_agreement(ref: Ints, alt: Ints, locus: Ints) -> pd.DataFrame:
    """Compare each library with the sum of its dataset's other, concordant libraries.

    Args:
        ref, alt: Counts as (sites, libraries) arrays.
        locus: Sorted codes, equal for sites near enough to share reads. One site stands for each.
    """
    counts = np.stack([ref, alt])
    everyone = frozenset(range(ref.shape[1]))

    @cache
    def against(library: int, group: frozenset[int]) -> Agreement:
        others = counts[:, :, sorted(group - {library})].sum(axis=2)
        return _compare(counts[:, :, library], others, locus)

    def at_odds(group: frozenset[int]) -> list[int]:
        return [library for library in sorted(group) if against(library, group).discordant]

    # One bad library puts the good ones at odds with the sum too. Blame any whose removal ends it.
    kept = everyone
    # A library with too few reads to be judged has no vote.
    voters = {library for library in everyone if against(library, everyone).sites >= MIN_SITES}
    while suspects := at_odds(kept):
        if culprits := {library for library in suspects if not at_odds(kept - {library})}:
            majority = kept == everyone or 2 * len(voters & (kept - culprits)) > len(voters)
            kept = kept - culprits if majority else everyone - voters
            break
        kept -= {max((against(one, kept).differing_fraction, one) for one in suspects)[1]}

    rows = []
    for library in sorted(everyone):
        row = against(library, kept if len(kept & voters) > 1 else everyone)
        rows.append(row._replace(discordant=library not in kept))
    return pd.DataFrame(rows, columns=list(Agreement._fields))


def _compare(own: Ints, others: Ints, locus: Ints) -> Agreement:
    """Compare two (allele, site) arrays of counts."""
    least = np.minimum(own.sum(axis=0), others.sum(axis=0))
    rows = np.flatnonzero(least >= MIN_READS)
    rows = rows[np.lexsort((-least[rows], locus[rows]))]
    rows = rows[starts_run(locus[rows])]
    sites = len(rows)
    if sites < MIN_SITES:
        return Agreement(sites)
    ref = np.array([own[0, rows], others[0, rows]])
    depth = ref + np.array([own[1, rows], others[1, rows]])

    # On Anscombe's scale, a fraction's variance is 1 / (depth + 1/2) + rho, whatever its mean.
    angle = 2 * np.arcsin(np.sqrt((ref + 3 / 8) / (depth + 3 / 4)))
    sampling = (1 / (depth + 0.5)).sum(axis=0)
    gap = angle[0] - angle[1]
    gap -= np.median(gap)  # Libraries may differ in reference bias.
    rho = _noise(gap, sampling)
    differing = int((gap**2 > _FAR**2 * (sampling + 2 * rho)).sum())
    # The spread was fitted on these same sites: allow for its being three standard errors too low.
    by_chance = 2 * ndtr(-_FAR / np.sqrt(1 + 3 * np.sqrt(2 / sites)))
    p_differing = bdtrc(differing - 1, sites, by_chance)

    # Where most sites are imbalanced, swapped alleles could pass for noise, but for their sign.
    together = np.nan_to_num(_correlation(angle))
    p_opposed = ndtr(together * np.sqrt(sites - 1))
    discordant = (2 * p_differing <= MAX_PVAL and differing >= MIN_DIFFERING * sites) or (
        2 * p_opposed <= MAX_PVAL and together <= MAX_OPPOSED_CORRELATION
    )
    correlation = _correlation((ref / depth)[:, least[rows] >= DEEP_READS])
    pval = min(2 * p_differing, 2 * p_opposed, 1.0)
    return Agreement(sites, correlation, rho, differing / sites, pval, bool(discordant))


def _noise(gap: Floats, sampling: Floats) -> float:
    """Give the least rho that explains the spread of the sites that do not stand out."""
    for rho in (0.0, *np.geomspace(1e-4, MOST_NOISE, 60)):
        squares = gap**2 / (sampling + 2 * rho)
        core = squares[squares < _CORE**2]
        if 2 * len(core) > len(gap) and core.mean() <= _CORE_VARIANCE:
            return float(rho)
    return MOST_NOISE


def _correlation(pair: Floats) -> float:
    if pair.shape[1] < MIN_SITES or not np.ptp(pair, axis=1).all():
        return np.nan
    return float(np.asarray(np.corrcoef(pair))[0, 1])
