"""Units that datasets with different peaks or genes have in common."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hetskew.analysis.datasets import list_regions
from hetskew.arrays import Ints, expand_ranges
from hetskew.coordinates import position_keys
from hetskew.errors import InputError
from hetskew.limits import REGION_OVERLAPS


def merge_regions(tables: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, list[Ints]]:
    """Merge overlapping regions of different tables into units, and give each region's unit.

    The tables and the units have `region chrom start end`. A unit takes at most one region of
    each table, so that two genes, or two peaks under another dataset's broad one, stay apart.
    It keeps its regions' name if they agree on one that no other unit of the contig has.
    """
    longest, *others = sorted(range(len(tables)), key=lambda index: -len(tables[index]))
    units = tables[longest].reset_index(drop=True).assign(agreed=True)
    unit_of: dict[int, Ints] = {longest: np.arange(len(units))}
    for index in others:
        regions = tables[index].assign(agreed=True)
        unit = _best_partners(units, regions)
        old, joining = unit[unit >= 0], regions[unit >= 0]
        units.loc[old, "agreed"] &= units["region"].array[old] == joining["region"].array
        for edge, outer in (("start", np.minimum), ("end", np.maximum)):
            units.loc[old, edge] = outer(units[edge].to_numpy()[old], joining[edge].to_numpy())
        founders = np.flatnonzero(unit < 0)
        unit[founders] = len(units) + np.arange(len(founders))
        units, unit_of[index] = pd.concat([units, regions.take(founders)], ignore_index=True), unit

    named = units.pop("agreed") & ~units.duplicated(["chrom", "region"], keep=False)
    if not named.all():
        text = units.loc[~named].astype("str")
        units.loc[~named, "region"] = text["chrom"] + ":" + text["start"] + "-" + text["end"]
    units = units.sort_values(["chrom", "start", "end", "region"], kind="stable")
    rank = np.argsort(units.index.to_numpy())
    return units.reset_index(drop=True), [rank[unit_of[index]] for index in range(len(tables))]


def common_intervals(sites: pd.DataFrame, interval_tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The intervals of all the tables, each under the name of its region's unit."""
    listed = [list_regions(sites, intervals) for intervals in interval_tables]
    units, unit_of = merge_regions([regions for regions, _ in listed])
    parts = [
        intervals[region >= 0].assign(
            region=units["region"].array[unit[region[region >= 0]]],
            chrom=units["chrom"].array[unit[region[region >= 0]]],
        )
        for intervals, (_, region), unit in zip(interval_tables, listed, unit_of, strict=True)
    ]
    return pd.concat(parts).drop_duplicates(ignore_index=True)


def _best_partners(units: pd.DataFrame, regions: pd.DataFrame) -> Ints:
    """Pair regions with units, or -1: namesakes first, then by the share of their spans in both."""
    spans = [
        [position_keys(t["chrom"].cat.codes.to_numpy(), t[e].to_numpy()) for e in ("start", "end")]
        for t in (units, regions)
    ]
    (unit_start, unit_end), (start, end) = spans
    held, later = _starting_within(unit_start, unit_end, start)
    holding, earlier = _starting_within(start + 1, end, unit_start)
    unit, region = np.append(held, earlier), np.append(later, holding)
    names = [t[["chrom", "region"]].reset_index(names="row") for t in (units, regions)]
    namesakes = names[0].merge(names[1], on=["chrom", "region"])
    a, b = namesakes["row_x"].to_numpy(), namesakes["row_y"].to_numpy()
    # A count table's gene spans only its covered SNPs. Trust names if they mostly prove right.
    if 2 * ((unit_start[a] < end[b]) & (start[b] < unit_end[a])).sum() > len(a):
        unit, region = np.append(unit, a), np.append(region, b)
    starts, ends = (unit_start[unit], start[region]), (unit_end[unit], end[region])
    shared = (np.minimum(*ends) - np.maximum(*starts)) / (np.maximum(*ends) - np.minimum(*starts))
    namesake = np.asarray(units["region"].array[unit] == regions["region"].array[region])
    order = np.lexsort((unit, region, -shared, ~namesake))

    partner, taken = [-1] * len(regions), [False] * len(units)
    for one, other in zip(region[order].tolist(), unit[order].tolist(), strict=True):
        if partner[one] < 0 and not taken[other]:
            partner[one], taken[other] = other, True
    return np.array(partner, dtype=np.int64)


def _starting_within(start: Ints, end: Ints, places: Ints) -> tuple[Ints, Ints]:
    """Every (span, place) pair in which the place lies in the half-open span."""
    order = np.argsort(places, kind="stable")
    first = np.searchsorted(places[order], start)
    stop = np.maximum(np.searchsorted(places[order], end), first)
    if (stop - first).sum() > REGION_OVERLAPS:
        cause = (
            f"two datasets' overlap more than {REGION_OVERLAPS:,} times, which is past the limit"
        )
        raise InputError("the regions", cause, "merge the regions that overlap")
    span, place = expand_ranges(first, stop)
    return span, order[place]
