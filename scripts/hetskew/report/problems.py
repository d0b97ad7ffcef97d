"""What a reader should know before trusting the results, in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hetskew.errors import listing
from hetskew.models.null import Null
from hetskew.models.wasp2.dispersion import MIN_SITES, PublishedNull
from hetskew.report.findings import Findings
from hetskew.report.overview import COPIES, KEPT, OTHER_CELLS, Overview

_MOST_BIAS = 0.04  # From one half, beyond three standard errors.
_MOST_DROPPED = 0.5
_MOST_CALLED = 0.3
_WIDE_RHO = 0.1
_FEW_SITES = 200
_FEW_CALLS = 10
_CONTIG_CALLS = 30


class Problem(NamedTuple):
    """A serious one can make calls wrong or missing. The others limit what could be found."""

    is_serious: bool
    title: str
    advice: str


UNFILTERED = Problem(
    True,
    "Mapping bias was not filtered",
    "Reads with the reference allele map more easily, which can pass for imbalance. Set "
    "`reference` to the genome's FASTA. Count tables also need their alleles.",
)
FILTER_OFF = Problem(
    False,
    "The mapping-bias filter is switched off",
    "That is safe only if the reads were filtered already, or aligned to a personal genome.",
)
UNCHECKED_BUILD = Problem(
    False,
    "The SNPs could not be checked against the genome",
    "No `reference` is set, so SNPs from another genome build might go unnoticed.",
)
BIASED = Problem(
    True,
    "One allele is favoured throughout, even after the filters",
    "The tests allow for a bias that all sites share, but one this large suggests wrong "
    "genotypes, or sites with a stronger bias of their own.",
)
DISCORDANT = Problem(
    True,
    "Replicates disagree",
    "The dataset's calls may be few or wrong. Look for a wrong `dataset` in the sheet, swapped "
    "alleles or a failed library.",
)
READS_DROPPED = Problem(
    False,
    "Most reads over SNPs, or most rows of a count table, were dropped",
    "The table of reads below gives the reasons. Check that the read filters suit these libraries.",
)
SITES_DROPPED = Problem(
    True, "Most sites were filtered out", "The table of filters below gives the reasons."
)
EMPTY_LIBRARY = Problem(
    True,
    "A library has no read at any passing site",
    "It adds nothing to its dataset. Check its file, and its `individual` in the sheet.",
)
EMPTY_REGIONS = Problem(
    True,
    "No region holds a site with a read",
    "The joint models look only within regions. Check that these are from the same genome build.",
)
UNTESTED = Problem(
    True,
    "Nothing had enough reads to be tested",
    "A site or a region needs `min_count` reads. The joint model can still use shallower ones.",
)
SIMPLER_NULL = Problem(
    False,
    "The null could not be fitted as asked",
    "There were too few sites, so a simpler or more cautious one was used. Expect few calls.",
)
UNCONVERGED_NULL = Problem(
    True,
    "The fit of a dataset's noise has not converged",
    "Its p-values may be too small or too large. Compare its null with its counts below.",
)
FEW_SITES = Problem(
    False,
    "Few sites could be tested",
    "With so few, the noise is hard to tell from imbalance, and only strong effects are called.",
)
NOISY = Problem(
    False,
    "The counts are very noisy",
    "Duplicate reads, wrong genotypes or widespread imbalance can do this. Only strong effects "
    "are called.",
)
MANY_CALLS = Problem(
    True,
    "A large share of the sites, or of one contig's, is imbalanced",
    "A change of copy number does this, as in a cancer line, and so does the silent X of a clonal "
    "line. To look past copy number, add DNA with `role` dna, and set `dna_control: baseline`.",
)
UNCONFIRMED = Problem(
    False,
    "Some skewed sites are not called, because their genotypes are in doubt",
    "They show one allele, as a wrong genotype does, and neither their neighbours nor DNA confirm "
    "them. They carry the flag `unconfirmed`. DNA, or `AD` or `GQ` in the VCF, settles it.",
)
NO_REPLICATE = Problem(
    False, "There is no replicate to compare", "A failed or mislabelled library may go unnoticed."
)
UNCONVERGED = Problem(
    True, "The chosen joint model has not converged", "Try another `seed`, or fewer classes."
)
AT_MOST_CLASSES = Problem(
    False, "BIC chose the greatest K that was tried", "Raise `max_classes` to look for more."
)


def find_problems(
    overview: Overview, datasets: Sequence[Findings], config: Mapping[str, Any]
) -> Iterator[tuple[Problem, str]]:
    """Each of an individual's problems, with what it concerns, or "" for all of it."""
    if not overview.filters.loc["ref_mismatch", "ran"]:
        yield UNCHECKED_BUILD, ""
    if overview.passing_sites < (1 - _MOST_DROPPED) * overview.covered_sites:
        yield SITES_DROPPED, f"{overview.passing_sites:,} of {overview.covered_sites:,} passed"
    for sample, found in {name: one for one in datasets for name in one.dataset.sources}.items():
        yield from _of_library(overview, sample, found, config)
    for found in datasets:
        yield from _of_dataset(found)
        for sample in found.dataset.samples:
            if overview.replicates.loc[sample, "discordant"]:
                yield DISCORDANT, sample
    for unit in overview.bic:
        if not overview.chosen(unit)["converged"]:
            yield UNCONVERGED, unit
        if len(overview.bic[unit]) > 1 and overview.chosen(unit)["K"] == config["max_classes"]:
            yield AT_MOST_CLASSES, unit


def _of_library(
    overview: Overview, sample: str, found: Findings, config: Mapping[str, Any]
) -> Iterator[tuple[Problem, str]]:
    library, fates = overview.fractions.loc[sample], overview.fates.loc[sample]
    reads, fraction = library["ref_after"] + library["alt_after"], library["ref_fraction_after"]
    if not reads:
        yield EMPTY_LIBRARY, sample
    if library["bias_filter"] == "none" and not found.dataset.is_control:
        yield FILTER_OFF if config["mapping_bias"] == "none" else UNFILTERED, sample
    # A few deep, imbalanced genes can tilt a library's sum, but not the null that was fitted.
    is_fitted = config["null_fraction"] == "estimate" and found.null.sites >= MIN_SITES
    throughout = not is_fitted or abs(found.null.fraction - 0.5) > _MOST_BIAS
    if throughout and reads and abs(fraction - 0.5) > _MOST_BIAS + 3 * np.sqrt(0.25 / reads):
        yield BIASED, f"{sample} ({fraction:.0%} reference)"
    fates = fates.drop([COPIES, OTHER_CELLS], errors="ignore")  # These are no loss.
    if fates[KEPT] < (1 - _MOST_DROPPED) * fates.sum():
        yield READS_DROPPED, f"{sample} ({1 - fates[KEPT] / fates.sum():.0%})"


def _of_dataset(found: Findings) -> Iterator[tuple[Problem, str]]:
    name, sites = found.dataset.name, found.tallies["sites"]
    if isinstance(found.null, Null) and not found.null.converged:
        yield UNCONVERGED_NULL, name
    if not any(tally.tested for tally in found.tallies.values()):
        yield UNTESTED, name
    elif isinstance(found.null, PublishedNull) and found.null.note:
        yield SIMPLER_NULL, name
    elif 0 < sites.tested < _FEW_SITES:
        yield FEW_SITES, f"{name} ({sites.tested})"
    if found.null.sites >= MIN_SITES and found.null.rho > _WIDE_RHO:
        yield NOISY, f"{name} (rho {found.null.rho:.2f})"
    if "regions" in found.tallies and not found.tallies["regions"].covered:
        yield EMPTY_REGIONS, name
    if found.dataset.is_control:
        return
    calls, tested = found.by_contig["sum"], found.by_contig["size"]
    if sites.by_test >= _FEW_CALLS and sites.by_test > _MOST_CALLED * sites.tested:
        yield MANY_CALLS, f"{name} ({sites.by_test / sites.tested:.0%})"
    elif len(contigs := calls.index[(calls >= _CONTIG_CALLS) & (calls > _MOST_CALLED * tested)]):
        yield MANY_CALLS, f"{name} (on {listing(contigs, 4)})"
    if found.unconfirmed:
        yield UNCONFIRMED, f"{name} ({found.unconfirmed:,})"
    if len(found.dataset.samples) == 1:
        yield NO_REPLICATE, name
