"""The figure of a joint model: the choice of K, its classes, and the calls that it gains."""

import numpy as np
import pandas as pd

from hetskew.report import canvas, scales
from hetskew.report.canvas import BLUE, GREY, INK, ORANGE, SKY, YELLOW, Figure, Panel
from hetskew.report.scales import Scale

_SIDES = {"sites": ("reference", "alternative"), "regions": ("haplotype 1", "haplotype 2")}
_ROW = 0.2  # Inches.
# ColorBrewer's blues and oranges, at even steps from a chance of 0 to one of 1.
_SHADES = {
    "v": ["F7FBFF", "C6DBEF", "6BAED6", "2171B5", "08306B"],
    "w": ["FFF5EB", "FDD0A2", "FD8D3C", "D94801", "7F2704"],
}


def model_figure(
    unit: str, bic: pd.DataFrame, patterns: pd.DataFrame, gains: pd.DataFrame
) -> bytes:
    """Draw a joint model. `gains` has a row for each dataset, and a column for each tally."""
    names = canvas.short(*gains.index)
    height, left = max(_ROW * len(names), 0.8), canvas.label_width(names)
    figure, width = Figure(height + 3.75), (canvas.WIDTH - left - 1.3) / 3
    top = height + 2
    labels = (
        f"BIC picks K = {len(patterns) // len(names) - 1}",
        "Classes besides the background (K)",
        "BIC above the least",
    )
    _draw_bic(Panel(figure, (1, top, 4.2, 1.35), *labels), bic)
    shares = patterns.groupby("class")["pi"].first()
    labels = f"Class sizes (background: {100 * shares[0]:.3g}%)", "Class", f"Share of {unit} (%)"
    sizes = Panel(figure, (6.3, top, 4.4, 1.35), *labels)
    classes, percent = shares.index.to_numpy()[1:], 100 * shares.to_numpy()[1:]
    ticks = scales.numbered(classes)
    sizes.axes(Scale(0.2, len(classes) + 0.8, ticks), scales.up_to(percent.max(), steps=5))
    sizes.boxes((classes - 0.3, classes + 0.3), (0, percent), GREY)

    for place, (column, side) in enumerate(zip("vw", _SIDES[unit], strict=True)):
        start = left + place * (width + 0.5)
        labels = f"{column.upper()}: skew to {side}", "Class", "" if place else "Dataset"
        heat = Panel(figure, (start, 1, width, height), *labels)
        y = scales.rows(len(names), [] if place else names)
        heat.axes(Scale(0.5, len(classes) + 0.5, ticks), y)
        chances = patterns[column].to_numpy().reshape(-1, len(names))[1:]
        for (at, row), chance in np.ndenumerate(chances):
            cell = (at + 0.5, at + 1.5), (row - 0.5, row + 0.5)
            heat.boxes(*cell, _shade(column, chance), edge="white")
        _draw_shades(Panel(figure, (start + width / 2 - 0.5, 0.38, 1, 0.1), ""), column)

    box = (left + 2 * (width + 0.5), 1, width, height)
    _draw_gains(Panel(figure, box, "Calls gained", f"Called {unit}"), gains)
    return figure.svg()


def _shade(column: str, chance: float) -> str:
    channels = np.array([list(bytes.fromhex(shade)) for shade in _SHADES[column]]).T
    mixed = (np.interp(chance, np.linspace(0, 1, len(one)), one) for one in channels)
    return "#" + bytes(map(round, mixed)).hex()


def _draw_shades(panel: Panel, column: str) -> None:
    panel.axes(scales.between(0, 1, steps=2), Scale(0, 1, {}))
    panel.caption("Chance")
    for chance in np.linspace(0, 1, 36, endpoint=False):
        # Each runs to the end, under the next, so that no seam shows.
        panel.boxes((chance, 1), (0, 1), _shade(column, chance))


def _draw_gains(panel: Panel, gains: pd.DataFrame) -> None:
    bars = {"by_both": (GREY, "Both"), "joint_only": (BLUE, "Joint only")}
    bars["test_only"] = YELLOW, "Test only"
    if gains["outside"].any():
        bars["outside"] = SKY, "Not in a region"
    ends = gains[list(bars)].cumsum(axis=1)
    panel.axes(scales.up_to(ends.max(axis=None), whole=True), scales.rows(len(gains)))
    for column, (colour, label) in bars.items():
        panel.spans(
            range(len(gains)), ends[column] - gains[column], ends[column], colour, 10, label
        )
    panel.legend(2 if "outside" in bars else 3)


def _draw_bic(panel: Panel, bic: pd.DataFrame) -> None:
    above, chosen = bic["bic"] - bic["bic"].min(), bic["selected"]
    x = scales.around(bic["K"], steps=12, whole=True)
    panel.axes(x, scales.around(above, steps=4, margin=0.1))
    panel.line(bic["K"], above, INK)
    panel.markers(bic["K"], above, INK, 5)
    panel.markers(bic["K"][chosen], above[chosen], ORANGE, 11, shape="diamond")
