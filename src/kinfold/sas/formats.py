"""SAS's ways to write a number."""

import math
import re
from collections.abc import Callable

import numpy as np

from kinfold.core.arrays import Floats

Format = Callable[[float], str]

MISSING = "."
_NAMED = re.compile(r"(f|best|comma|dollar|percent|z|)(\d*)\.(\d*)")


def decimals(value: float, places: int, grouping: str = "") -> str:
    """Halves round away from zero, as they do in SAS."""
    if not math.isfinite(value):
        return MISSING
    return f"{value + math.copysign(min(2 * math.ulp(value), 10.0 ** -(places + 2)), value):z{grouping}.{places}f}"


def fixed(value: float, width: int, places: int) -> str:
    """The format w.d. To fit, it gives up the zero before the point, and then decimals: .998, 1.00, -.82, 73E3."""
    for fewer in range(places, -1, -1):
        text = decimals(value, fewer)
        text = text if len(text) <= width else re.sub(r"^(-?)0\.", r"\1.", text)
        if len(text) <= width:
            return text
    return _with_exponent(value, width)


def best(value: float, width: int = 12) -> str:
    """The format BESTw.: as many decimals as fit, less the zeros at the end."""
    if float(value).is_integer() and len(whole := str(int(value))) <= width:
        return whole
    if (whole := decimals(value, 0)) == MISSING:
        return whole
    text = decimals(value, max(width - len(whole) - (whole == "0" and value < 0) - 1, 0))
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return _with_exponent(value, width) if len(text) > width or text == "0" else text


def _with_exponent(value: float, width: int) -> str:
    """The most digits that fit. A narrow column and a small number do without the point: 1.23E6, 73E3, 354E-7."""
    for digits in range(width, 0, -1):
        mantissa, power = f"{value:#.{digits - 1}e}".split("e")
        unit, rest = mantissa.rstrip("0").split(".")
        pointed = rest and width > 5 and abs(value) > 1
        text = f"{unit}.{rest}E{int(power)}" if pointed else f"{unit}{rest}E{int(power) - len(rest)}"
        if len(text) <= width:
            return text
    return "*" * width


def sharing_decimals(values: Floats, digits: int, fewest: int = 0) -> Format:
    """One count of decimals for a column, which gives its largest value so many digits."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if largest >= 1e12 or 0 < largest < 1e-7:
        return lambda value: best(value, digits + 4)
    places = max(digits - len(str(int(largest))), fewest)
    return lambda value: decimals(value, places)


def as_printed(values: Floats) -> Format:
    """PROC PRINT's own choice: the decimals that the column needs, up to about six digits."""
    present = values[np.isfinite(values)]
    largest = np.abs(present).max(initial=0)
    if largest >= 1e12 or 0 < largest < 1e-6:
        return best
    most = 9 if largest < 0.01 else max(6 - len(str(int(largest))), 2)
    places = next((n for n in range(most) if np.allclose(present.round(n), present, rtol=1e-13, atol=1e-13)), most)
    return lambda value: decimals(value, places) if math.isfinite(value) else MISSING + " " * places


def named(name: str) -> Format | None:
    """A format of a FORMAT statement, if it is a known one for numbers."""
    if not (match := _NAMED.fullmatch(name)):
        return None
    kind, width, places = match[1], min(int(match[2] or 12), 32), int(match[3] or 0)
    writers: dict[str, Format] = {
        "best": lambda value: best(value, width),
        "comma": lambda value: decimals(value, places, ","),
        "dollar": lambda value: f"${decimals(value, places, ',')}",
        "percent": lambda value: f"{decimals(100 * value, places)}%",
        "z": lambda value: decimals(value, places).zfill(width),
    }
    write = writers.get(kind, lambda value: fixed(value, width, places))
    return lambda value: write(value) if math.isfinite(value) else MISSING
