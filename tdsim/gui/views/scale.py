"""From values to colours."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from tdsim.gui.views.number_format import NumberFormat, NumberRange, power_for
from tdsim.worlds.mdp import Flags, Floats

LEVELS = 128
_SAMPLE = 4000


# Each gets steadily lighter, or lighter toward its middle, and so reads without colour vision.
_PALETTES = {
    "value": "viridis",
    "count": "cividis",
    "signed": ("#a8231a", "#e88f78", "#faf6ee", "#84b4de", "#174f96"),
    "error": ("#5b3794", "#b5a6d8", "#faf6ee", "#f0b068", "#a84d06"),
}
INK_DARK, INK_LIGHT = "#10151f", "#ffffff"


@cache
def ramp(palette: str = "value") -> NDArray[np.uint32]:
    """As 0xAARRGGBB."""
    named = _PALETTES[palette]
    colour_map = pg.colormap.get(named) if isinstance(named, str) else pg.ColorMap(None, list(named))
    red, green, blue = colour_map.getLookupTable(nPts=LEVELS, alpha=False).astype(np.uint32).T
    colours: NDArray[np.uint32] = 0xFF000000 | red << 16 | green << 8 | blue
    return colours


@cache
def is_light(palette: str) -> Flags:
    """The levels that need dark text."""
    colours = ramp(palette)
    light: Flags = 0.3 * (colours >> 16 & 255) + 0.59 * (colours >> 8 & 255) + 0.11 * (colours & 255) > 113
    return light


class Scale(NamedTuple):
    low: float = 0.0
    high: float = 1.0
    clips_low: bool = False
    clips_high: bool = False
    palette: str = "value"
    whole: bool = False  # all the values are whole numbers

    @property
    def diverges(self) -> bool:
        """Whether 0 is fixed in the middle, with one hue on each side."""
        return self.palette in ("signed", "error")

    @property
    def numbers(self) -> NumberRange:
        return NumberRange(self.low, self.high, self.whole, self.palette == "count")

    def levels(self, values: Floats) -> NDArray[np.intp]:
        """Each value's place in the ramp. Counts go by their logarithm."""
        within = np.fmin(np.fmax(values, self.low), self.high) - self.low
        if self.palette == "count":
            share = np.log1p(within) / np.log1p(self.high - self.low)
        else:
            share = within / (self.high - self.low)
        levels: NDArray[np.intp] = (share * (LEVELS - 1) + 0.5).astype(np.intp)
        return levels

    def written(self, value: float, room: int) -> str:
        """In the format that writes any value on the scale in `room` characters, or else in the shortest format."""
        formats = self.numbers.formats()
        return next((form for form in formats if len(self.numbers.widest(form)) <= room), formats[-1]).write(value)

    def ends(self) -> tuple[str, str]:
        """The text of `low` and of `high`, with as few decimals as show them exactly."""
        if self.palette == "count":
            return self.written(self.low, 6), self.written(self.high, 6)
        power, ends = power_for(max(-self.low, self.high)), np.array([self.low, self.high])
        units = ends / 10.0**power
        exact = (
            decimals for decimals in range(14) if np.abs(units.round(decimals) - units).max() < np.ptp(units) / 500
        )
        form = NumberFormat(next(exact, 14), power)
        return form.write(self.low), form.write(self.high)

    def colours(self, value: float) -> tuple[QColor, QColor]:
        """The fill for one value, and a text colour that is readable on it."""
        level = int(self.levels(np.array(value)))
        return QColor.fromRgba(int(ramp(self.palette)[level])), QColor(
            INK_DARK if is_light(self.palette)[level] else INK_LIGHT
        )


def error_scale(errors: Floats) -> Scale:
    """A scale that is symmetric about 0."""
    sizes = np.abs(errors)
    usual = _sequential(np.append(sizes[:: len(sizes) // _SAMPLE + 1], 0), np.append(sizes, 0))
    high = max(usual.high, 1e-9)  # rounding errors get no colour
    return Scale(-high, high, bool((errors < -high).any()), bool((errors > high).any()), "error")


def scale_for(best: Floats, shown: Floats) -> Scale:
    """A scale for the values `shown`. If they have both signs, it diverges from 0, by as much on each side."""
    if not len(shown):
        return Scale()
    scale, least, greatest = _sequential(best, shown), float(shown.min()), float(shown.max())
    if min(-least, greatest) > 1e-9 * max(-least, greatest):  # a rounding error has no sign
        reach = max(-scale.low, scale.high)
        scale = Scale(-reach, reach, least < -reach * (1 + 1e-6), greatest > reach * (1 + 1e-6), "signed")
    sample = shown[:: len(shown) // _SAMPLE + 1]
    return scale._replace(whole=bool((sample == sample.round()).all()) and least.is_integer() and greatest.is_integer())


def _sequential(best: Floats, shown: Floats) -> Scale:
    """A scale for the values `shown`, with most of its colours in the range of the states' `best` values.

    One step off a cliff is worth far less than anything else, and would give all other values the same colour.
    """
    least, greatest = float(shown.min()), float(shown.max())
    # Distinct values only: early in a run nearly all equal the initial value, and the few others matter most.
    distinct = np.unique(best[:: len(best) // _SAMPLE + 1])
    low, high = least, greatest
    if len(distinct) >= 4:
        usual_low, usual_high = np.quantile(distinct, [0.1, 0.9], method="nearest")
        reach = usual_high - usual_low
        if least < usual_low - 1.5 * reach:
            low = float(shown[shown >= usual_low - 0.5 * reach].min(initial=usual_low))
        if greatest > usual_high + 4 * reach:
            high = float(shown[shown <= usual_high + reach].max(initial=usual_high))
    if high - low <= max(1e-12 * abs(high), 1e-300):
        low, high = min(low, 0.0), max(high, 0.0)
        return Scale(low, high) if high - low > 1e-300 else Scale()
    margin = (high - low) * 0.1  # so that an outlier has a colour of its own
    low, high = max(least, low - margin), min(greatest, high + margin)
    unit = 10 ** float(np.floor(np.log10((high - low) / 3)))  # round ends flicker less
    low, high = float(np.floor(low / unit + 1e-9) * unit), float(np.ceil(high / unit - 1e-9) * unit)
    return Scale(low, high, least < low - unit * 1e-6, greatest > high + unit * 1e-6)
