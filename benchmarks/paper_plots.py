"""The plots of the iASeq paper's simulation study."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hetskew.arrays import Floats, Ints

_COLOURS = {"published": "#E69F00", "fitted": "#0072B2"}
_DASHES = ["-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1))]


def plot_scenario(
    path: Path,
    bic: Mapping[str, Floats],
    curves: Mapping[str, Ints],
    gains: Mapping[str, Floats],
    stated: Floats,
    realised: Mapping[str, Floats],
) -> None:
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    (by_k, top), (gain, fdr) = figure.subplots(2, 2)
    bins = np.histogram_bin_edges(100 * np.concatenate([*gains.values(), [0]]), 20)
    for name, colour in _COLOURS.items():
        classes = np.arange(1, len(bic[name]) + 1)
        by_k.plot(classes, bic[name] - bic[name].min(), "o-", color=colour, label=name)
        gain.hist(100 * gains[name], bins, color=colour, alpha=0.6, label=name)
        fdr.plot(stated, realised[name], color=colour, label=name)
    dashes = iter(_DASHES)
    for name, found in curves.items():
        style = (
            {"color": _COLOURS[name]} if name in _COLOURS else {"color": "0.4", "ls": next(dashes)}
        )
        top.plot(np.arange(1, found.shape[1] + 1), found.mean(axis=0), label=name, **style)
    fdr.plot(stated, stated, color="0.6", ls=":")
    by_k.set_yscale("symlog", linthresh=100)
    by_k.set(xlabel="K", ylabel="BIC above the least", xticks=classes, ylim=(-10, None))
    top.set(xlabel="Top q sites", ylabel="True positives, mean of datasets")
    gain.set(xlabel="dAUC over the best single ranking (%)", ylabel="Datasets")
    fdr.set(xlabel="Estimated FDR", ylabel="True FDR")
    for axes in figure.axes:
        axes.legend(frameon=False, fontsize="small")
    figure.savefig(path, dpi=100)
