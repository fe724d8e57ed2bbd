"""From values to colours."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray

from tdsim.worlds.mdp import Floats

LEVELS = 128
_SAMPLE = 4000


@cache
def ramp() -> NDArray[np.uint32]:
    """Viridis, which gets steadily lighter and so reads without colour vision, as 0xAARRGGBB."""
    red, green, blue = pg.colormap.get("viridis").getLookupTable(nPts=LEVELS, alpha=False).astype(np.uint32).T
    colours: NDArray[np.uint32] = 0xFF000000 | red << 16 | green << 8 | blue
    return colours


class Scale(NamedTuple):
    low: float = 0.0
    high: float = 1.0
    clips_low: bool = False
    clips_high: bool = False

    def levels(self, values: Floats) -> NDArray[np.intp]:
        """Each value's place in the ramp."""
        share = (np.fmin(np.fmax(values, self.low), self.high) - self.low) / (self.high - self.low)
        levels: NDArray[np.intp] = (share * (LEVELS - 1) + 0.5).astype(np.intp)
        return levels


def scale_for(best: Floats, shown: Floats) -> Scale:
    """A scale for the values `shown`, that spends its colours where the states' `best` values lie.

    One step off a cliff is worth far less than anything else, and would leave all the rest one colour.
    """
    if not len(shown):
        return Scale()
    least, greatest = float(shown.min()), float(shown.max())
    # Distinct values only: early in a run nearly all are the first value, and the few others are the news.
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
