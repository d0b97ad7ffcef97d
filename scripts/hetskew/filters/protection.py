"""Which mapping-bias filter protects each library."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hetskew.coordinates import locate


def bias_filters(
    sites: pd.DataFrame,
    libraries: Sequence[pd.DataFrame],
    fragment_filters: Sequence[str],
    planned: Sequence[str],
    simulated: pd.DataFrame | None,
) -> list[str]:
    """`tags`, `remap`, `simulate` or `none` for each library, by what was really done.

    A table without alleles gets no simulation of its own, but others' may take in all its sites.
    """
    judged = np.zeros(len(sites), dtype=bool)
    if simulated is not None:
        judged[locate(sites, simulated)] = True

    def protection(counts: pd.DataFrame, fragment_filter: str, plan: str) -> str:
        if fragment_filter != "none":
            return fragment_filter
        if counts.empty:
            return plan
        if simulated is None:
            return "none"
        own = judged[locate(sites, counts)]
        return "simulate" if own.all() or (plan == "simulate" and own.any()) else "none"

    return [protection(*row) for row in zip(libraries, fragment_filters, planned, strict=True)]


def unprotected_warning(filters: Sequence[str], settings: Mapping[str, Any]) -> str | None:
    """Name every assay library without a filter, unless the user has asked for none."""
    rows = zip(settings["sources"], filters, settings["controls"], strict=True)
    names = [sample for sample, name, is_control in rows if name == "none" and not is_control]
    if not names or settings["mapping_bias"] == "none":
        return None
    why = (
        "the counts come without alleles; set `variants`, or add `ref` and `alt` columns"
        if settings["reference"]
        else "no `reference` is set"
    )
    return f"mapping bias is not filtered in {', '.join(names)}: {why}."
