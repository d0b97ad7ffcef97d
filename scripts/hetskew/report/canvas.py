"""The look of every figure, and its SVG.

The charts are simple, and a study has thousands, so they are written as SVG directly. A plotting
library takes longer to lay out their empty axes than this takes to draw them whole.

Figures and panels are placed in inches from the bottom left. All other lengths are in points, and
from the top left, as SVG has them.
"""

import math
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from hetskew.arrays import Floats, distinct_rows
from hetskew.labels import shorten_all
from hetskew.report.scales import Scale

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, SKY, YELLOW, PINK = (
    "#0072B2", "#D55E00", "#009E73", "#56B4E9", "#E69F00", "#CC79A7",
)  # fmt: skip
INK, GREY, PALE = "#222222", "#9A9A9A", "#BDBDBD"
_SOFT_INK = "#555555"
WIDTH = 11.0  # Inches.
_INCH = 72
_TICK = 3.5
_LONGEST_LABEL = 30
_MOST_MARKERS = 100  # More points than this are drawn as an image.
_CELL = 0.5  # Points in one square of this side would hide each other.
# Each marker's outline, from its centre, by its radius and its diameter.
_SHAPES = {
    "dot": "m-{r} 0a{r} {r} 0 0 0 {d} 0a{r} {r} 0 0 0-{d} 0z",
    "diamond": "m-{r} 0l{r} {r} {r}-{r}-{r}-{r}z",
    "left": "m-{r} 0l{d} {r}v-{d}z",
    "right": "m{r} 0l-{d}-{r}v{d}z",
}
_dpi = ContextVar("dpi", default=200)


@contextmanager
def drawing(dpi: int) -> Iterator[None]:
    """Draw layers of many points at this resolution."""
    token = _dpi.set(dpi)
    try:
        yield
    finally:
        _dpi.reset(token)


def _add(parent: Element, tag: str, **attributes: str | float) -> Element:
    spelled = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{value:.6g}"
        for name, value in attributes.items()
    }
    return SubElement(parent, tag, spelled)


def _write(
    parent: Element, x: float, y: float, text: str, turn: float = 0, **style: str | float
) -> None:
    """Add text that is centred on x, unless `text_anchor` says otherwise, and stands on y."""
    if turn:
        style["transform"] = f"rotate({-turn:g} {x:.6g} {y:.6g})"
    if text:
        _add(parent, "text", x=x, y=y, **style).text = text


def _text_width(text: str, font_size: float) -> float:
    """An estimate for DejaVu Sans, since the viewer's own fonts draw the text."""
    narrow = sum(letter in " '(),-./:;Ifijlrt" for letter in text)
    wide = sum(letter in "%MWmw" or east_asian_width(letter) in "FW" for letter in text)
    return font_size * (0.63 * len(text) - 0.3 * narrow + 0.35 * wide)


def _path(pattern: str, *columns: ArrayLike) -> str:
    """Fill the pattern with each row of these columns, leaving out any row that lacks a number."""
    table = np.column_stack(np.broadcast_arrays(*columns))
    table = table[np.isfinite(table).all(axis=1)]
    return "".join(pattern.format(*row) for row in table.round(2).tolist())


def _outline(shape: str, size: float) -> str:
    return _SHAPES[shape].format(r=f"{size / 2:g}", d=f"{size:g}")


class Figure:
    """A figure of this height, in inches, with `subject` in its bottom left corner."""

    def __init__(self, height: float, subject: str = "") -> None:
        self.height, width = _INCH * height, _INCH * WIDTH
        size = {"width": f"{width:g}pt", "height": f"{self.height:g}pt"}
        size["viewBox"] = f"0 0 {width:g} {self.height:g}"
        spaces = {"xmlns": "http://www.w3.org/2000/svg"}
        spaces["xmlns:xlink"] = "http://www.w3.org/1999/xlink"
        self._root = Element("svg", spaces | size)
        _add(self._root, "rect", width=width, height=self.height, fill="white")
        fonts = "'DejaVu Sans', Verdana, Arial, sans-serif"
        self.content = _add(self._root, "g", font_family=fonts, font_size=9, text_anchor="middle")
        corner = 4, self.height - 3.6
        _write(self.content, *corner, subject, font_size=8, text_anchor="start", fill=_SOFT_INK)

    def svg(self) -> bytes:
        """Give the figure as SVG. The same figure always gives the same bytes."""
        return tostring(self._root, encoding="utf-8", xml_declaration=True)


class Panel:
    """A chart at (left, bottom, width, height), in inches. Give it `axes`, and then draw in it.

    Whatever is drawn with a `label` gets an entry in the `legend`.
    """

    def __init__(
        self, figure: Figure, box: Sequence[float], title: str, x_label: str = "", y_label: str = ""
    ) -> None:
        self._left, below, self._width, self._height = (_INCH * length for length in box)
        self._bottom, self._below = figure.height - below, below
        self._top, self._centre = self._bottom - self._height, self._left + self._width / 2
        self.x_label, self.y_label = x_label, y_label
        self._marks, self._frame = (_add(figure.content, "g") for _ in range(2))
        self._keys: list[tuple[str, str, dict[str, str | float]]] = []
        corner = self._left, self._top - 8
        _write(self._frame, *corner, title, font_size=10, font_weight="bold", text_anchor="start")

    def axes(self, x: Scale, y: Scale) -> None:
        """Set the scales, and draw them with their ticks and labels."""
        self._x, self._y = x, y
        across, down = self._place(list(x.ticks), list(y.ticks))
        lines = _path("M{} {}v{}h{}", self._left, self._top, self._height, self._width)
        lines += _path("M{} {}v{}", across, self._bottom, _TICK)
        lines += _path("M{} {}h-{}", self._left, down, _TICK)
        _add(self._frame, "path", d=lines, fill="none", stroke="black", stroke_width=0.8)

        widest_x, widest_y = (
            max((_text_width(text, axis.font_size) for text in axis.ticks.values()), default=0)
            for axis in (x, y)
        )
        rise = widest_x * math.sin(math.radians(x.slant))
        labels = _add(self._frame, "g", font_size=x.font_size)
        baseline = self._bottom + 2 * _TICK + 0.76 * x.font_size + rise / 2
        for at, text in zip(across, x.ticks.values(), strict=True):
            _write(labels, at, baseline, text, x.slant)
        labels = _add(self._frame, "g", font_size=y.font_size, text_anchor="end")
        for at, text in zip(down, y.ticks.values(), strict=True):
            _write(labels, self._left - 2 * _TICK, at + 0.38 * y.font_size, text)

        drop = min(18 + x.font_size + rise if x.ticks else 11, self._below - 2)
        _write(self._frame, self._centre, self._bottom + drop, self.x_label)
        beside = max(self._left - 6 - (2 * _TICK + widest_y if y.ticks else 0), 7)
        _write(self._frame, beside, self._top + self._height / 2, self.y_label, turn=90)

    def nothing(self, why: str) -> None:
        """Draw bare axes, and write in them why there is nothing else."""
        self.axes(Scale(0, 1, {}), Scale(0, 1, {}))
        lines = why.splitlines()
        for row, line in enumerate(lines):
            baseline = self._top + self._height / 2 + 11 * (row - len(lines) / 2) + 8
            _write(self._marks, self._centre, baseline, line, fill=_SOFT_INK)

    def caption(self, text: str) -> None:
        """Write to the left of a panel that is too low for a label on its y axis."""
        _write(self._frame, self._left - 6, self._bottom, text, text_anchor="end")

    def _place(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        across, up = self._width * self._x.share(x), self._height * self._y.share(y)
        return self._left + across, self._bottom - up

    def _draw(self, path: str, key: str, label: str, **style: str | float) -> None:
        """Draw a path. `key` is its sample in the legend, as a path from the sample's centre."""
        if path:
            _add(self._marks, "path", d=path, **style)
        if label:
            self._keys.append((label, key, style))

    def _stroke(
        self, path: str, colour: str, width: float, label: str = "", **style: str | float
    ) -> None:
        style |= {"fill": "none", "stroke": colour, "stroke_width": width}
        self._draw(path, "m-4.8 0h9.6", label, **style)

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1, label: str = ""
    ) -> None:
        """Join these points in order."""
        path = _path("L{} {}", *self._place(x, y)).replace("L", "M", 1)
        self._stroke(path, colour, width, label)

    def guide(self, x: ArrayLike | None = None, y: ArrayLike | None = None) -> None:
        """Draw a dashed line between two points, or right across the panel at one x or one y."""
        x = (self._x.start, self._x.end) if x is None else x
        y = (self._y.start, self._y.end) if y is None else y
        path = _path("L{} {}", *self._place(x, y)).replace("L", "M", 1)
        self._stroke(path, GREY, 1, stroke_dasharray="3.7 1.6")

    def spans(
        self,
        y: ArrayLike,
        start: ArrayLike,
        end: ArrayLike,
        colour: str,
        width: float = 1,
        label: str = "",
    ) -> None:
        """Draw a level line at each y. Wide ones serve as bars."""
        path = _path("M{} {}H{}", *self._place(start, y), self._place(end, y)[0])
        self._stroke(path, colour, width, label)

    def boxes(
        self,
        x: tuple[ArrayLike, ArrayLike],
        y: tuple[ArrayLike, ArrayLike],
        colour: str,
        label: str = "",
        edge: str = "none",
    ) -> None:
        """Fill rectangles, which `x` and `y` give by their starts and their ends."""
        path = _path("M{0} {1}H{2}V{3}H{0}z", *self._place(x[0], y[0]), *self._place(x[1], y[1]))
        self._draw(path, "m-4.8-2.8h9.6v5.6h-9.6z", label, fill=colour, stroke=edge)

    def markers(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        size: float,
        label: str = "",
        shape: str = "dot",
        hollow: bool = False,
    ) -> None:
        """Mark a few points."""
        path = _path("M{} {}" + _outline(shape, size), *self._place(x, y))
        style = {"fill": "none", "stroke": colour} if hollow else {"fill": colour}
        self._draw(path, _outline(shape, 1.5 * size), label, **style)

    def points(self, x: ArrayLike, y: ArrayLike, colour: str, label: str = "") -> None:
        """Scatter any number of points in a bounded size. The more there are, the smaller."""
        xy = np.array([x, y], dtype=float)
        xy = xy[:, np.isfinite(xy).all(axis=0)]
        places = np.array(self._place(*xy))
        column, row = (places / _CELL).astype(np.int64)
        shown = np.sort(distinct_rows(row * int(_INCH * WIDTH / _CELL) + column)[0])
        size = 4.5 if len(shown) < _MOST_MARKERS else 3.2 if len(shown) < 2000 else 2
        if len(shown) > _MOST_MARKERS:
            _add_dots_as_image(self._marks, places[:, shown], colour, size)
            shown = shown[:0]
        self.markers(xy[0, shown], xy[1, shown], colour, size, label)

    def legend(self, columns: int = 3) -> None:
        """Under the axis, where it hides no data."""
        parts = np.array_split(range(len(self._keys)), min(columns, len(self._keys)))
        widths = [21 + max(_text_width(self._keys[i][0], 8) for i in part) for part in parts]
        group = _add(self._frame, "g", font_size=8, text_anchor="start")
        x = self._centre - (sum(widths) - 8) / 2
        for part, width in zip(parts, widths, strict=True):
            for row, (label, key, style) in enumerate(self._keys[i] for i in part):
                y = self._bottom + 43 + 12 * row
                _add(group, "path", d=f"M{x + 4.8:g} {y:g}{key}", **style)
                _write(group, x + 13, y + 2.8, label)
            x += width


def _add_dots_as_image(parent: Element, places: Floats, colour: str, size: float) -> None:
    """Stamp a dot at each place. One colour in four opacities makes a PNG small and quick."""
    pixel = _INCH / _dpi.get()
    radius = size / 2 / pixel
    reach = math.ceil(radius)
    centres = (places / pixel).astype(np.int64)
    corner = centres.min(axis=1) - reach
    width, height = (centres.max(axis=1) + reach + 1 - corner).tolist()
    flat = (centres[1] - corner[1]) * width + centres[0] - corner[0]

    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    stamp = np.rint(3 * np.clip(radius + 0.5 - np.hypot(down, across), 0, 1))
    opacity = np.zeros(width * height, np.uint8)
    for level in (1, 2, 3):
        for offset in (down * width + across)[stamp == level]:
            opacity[flat + offset] = level

    image, stream = Image.frombytes("P", (width, height), opacity.tobytes()), BytesIO()
    image.putpalette(4 * bytes.fromhex(colour[1:]))
    image.save(stream, "PNG", bits=2, transparency=bytes([0, 85, 170, 255]), compress_level=3)
    x, y = pixel * corner
    element = _add(parent, "image", x=x, y=y, width=pixel * width, height=pixel * height)
    element.set("xlink:href", f"data:image/png;base64,{b64encode(stream.getvalue()).decode()}")


def short(*names: str) -> list[str]:
    """Shorten names to fit a label, while keeping them distinct."""
    return shorten_all(names, _LONGEST_LABEL)


def label_width(labels: Sequence[str]) -> float:
    """The inches that these tick labels need, with the axis's own label."""
    return min(0.55 + 0.085 * max(map(len, labels)), WIDTH / 2)
