"""One way to write all the numbers of a view, at the largest size that fits."""

import math
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtGui import QFontMetricsF

from tdsim.gui.widgets import theme
from tdsim.lab.wording import short

MINUS, NARROW_MINUS = "−", "–"
_SMALLEST_TEXT = 8  # pixels
_SUFFIXES = {0: "", 3: "k", 6: "M", 9: "G"}


class NumberFormat(NamedTuple):
    decimals: int | None  # None for counts, which are whole and may differ greatly in size
    power: int = 0  # numbers are written in units of 10 to this power

    def write(self, value: float) -> str:
        """Only an exact 0 is written as "0". A value that is merely small keeps its decimals, as in "0.00"."""
        if self.decimals is None or not math.isfinite(value):
            return short(value, 2 if abs(value) >= 1e4 else 4)
        digits = f"{abs(value) / 10.0**self.power:.{self.decimals}f}"
        if not float(digits):
            return digits if value and not self.power else "0"
        suffix = _SUFFIXES.get(self.power, f"e{self.power}".replace("-", MINUS))
        return f"{MINUS if value < 0 else ''}{digits}{suffix}"


def power_for(size: float) -> int:
    """The power of ten in which to write numbers of up to this size."""
    if size == 0 or 1e-3 <= size < 1e4:
        return 0
    power = max(math.floor(math.log10(size)), -300)
    return power // 3 * 3 if 0 < power < 12 else power


class NumberRange(NamedTuple):
    """What must be known of a view's numbers to choose their format."""

    low: float
    high: float
    whole: bool = False
    counts: bool = False

    def formats(self) -> list[NumberFormat]:
        """From about three significant digits down to one."""
        if self.counts:
            return [NumberFormat(None)]
        size = max(abs(self.low), abs(self.high))
        power = power_for(size)
        if self.whole and not power:
            return [NumberFormat(0)]
        first = -math.floor(math.log10(0.999 * size) - power)  # the decimal place of the first digit
        most = min(max(first + 2, self._decimals_for(10, power)), first + 4)
        return [NumberFormat(decimals, power) for decimals in range(max(most, 0), max(first, 0) - 1, -1)]

    def is_coarse(self, form: NumberFormat) -> bool:
        """Whether most of the numbers would look the same with any fewer decimals."""
        return not form.decimals or form.decimals <= self._decimals_for(10, form.power)

    def widest(self, form: NumberFormat) -> str:
        high = min(self.high, 9999) if self.counts else self.high
        return max(form.write(self.low), form.write(high), key=lambda text: (len(text), MINUS in text))

    def _decimals_for(self, steps: int, power: int) -> int:
        return math.ceil(power - math.log10((self.high - self.low) / steps) - 1e-9)


class NumberStyle(NamedTuple):
    form: NumberFormat
    pixels: int
    smallest: int
    minus: str

    def fit(self, value: float, width: float) -> tuple[str, int]:
        """The text of a value and its size. An outlier may need smaller or shorter text, or get none."""
        return _fit_text(self.form.write(value), self, width) or _fit_text(short(value, 2), self, width) or ("", 0)


def smallest_text() -> int:
    """Text in a cell is left out if it would have to be smaller than this."""
    return max(_SMALLEST_TEXT, theme.text_size().smallest)


def largest_size(text: str, width: float, largest: float, bold: bool = False) -> int:
    """The largest font size, in pixels, at which the text is no wider than `width`."""
    pixels = int(largest)
    while pixels > 0 and (needed := _text_width(text, pixels, bold)) > width:
        pixels = min(pixels - 1, int(pixels * width / needed) + 1) if needed else 0
    return pixels


def number_style(numbers: NumberRange, width: float, largest: float, minus: str = MINUS) -> NumberStyle | None:
    """The style for numbers that each have this much room, or None if they do not fit.

    Decimals that add little are dropped to keep the text large. The others are dropped only to make it fit at all.
    """
    smallest = smallest_text()
    comfortable = max(smallest, min(int(largest), theme.pixels(11)))
    fitting = []
    for form in numbers.formats():
        pixels = largest_size(numbers.widest(form).replace(MINUS, minus), width, largest)
        if pixels >= smallest:
            fitting.append(NumberStyle(form, pixels, smallest, minus))
            if pixels >= comfortable or numbers.is_coarse(form):
                break
    return fitting[-1] if fitting else None


@lru_cache(maxsize=4096)
def _fit_text(text: str, style: NumberStyle, width: float) -> tuple[str, int] | None:
    text = text.replace(MINUS, style.minus)
    pixels = largest_size(text, width, style.pixels)
    return (text, pixels) if pixels >= style.smallest else None


@lru_cache(maxsize=4096)
def _text_width(text: str, pixels: int, bold: bool) -> float:
    return QFontMetricsF(theme.exact_font(pixels, bold)).horizontalAdvance(text)
