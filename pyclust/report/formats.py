"""Numbers and colours as a reader should see them."""

import math

from pyclust.methods.clustering import NOISE

_COLOURS = (
    *("#2f6db5", "#e08a1e", "#2e9c7a", "#c8453c", "#8162b3", "#8a6246", "#d66fa8", "#9aa32b"),
    *("#35a9c4", "#243c66", "#f0b95c", "#7fc29b", "#7d2a35", "#b9a3dc", "#4d5b3a"),
)


def colour_of(label: int) -> str:
    return "#a7adb5" if label == NOISE else _COLOURS[label % len(_COLOURS)]


def ink_on(colour: str) -> str:
    """The colour of text that can be read on it."""
    red, green, blue = bytes.fromhex(colour[1:])
    return "#1f2933" if 0.3 * red + 0.59 * green + 0.11 * blue > 160 else "#fff"


def number(value: float, spread: float | None = None) -> str:
    """With the decimals that show three digits of `spread`, or else of the value."""
    if math.isnan(value):
        return "\N{EN DASH}"
    if math.isinf(value):
        return "\N{INFINITY}"
    decimals = 2 - math.floor(math.log10(spread or abs(value) or 1))
    if decimals > 8 or abs(value) >= 1e15:
        return f"{value:.4g}"
    return f"{value:z,.{max(decimals, 0)}f}"


def percent(share: float) -> str:
    """Never rounds a few rows to none, or most rows to all."""
    if 0 < share < 0.01:
        return f"{share:.2%}" if share >= 0.0001 else "<0.01%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"
