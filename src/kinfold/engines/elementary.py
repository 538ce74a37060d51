"""Powers and sums on lanes. The C library's `pow` and `exp` take one number at a time, and are ten times slower.

Both series are cut where their next term is under a unit of rounding.
"""

import math
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kinfold.engines.lanes import WIDTH

_FLOATS, _WORDS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
_MANTISSA = 52  # bits
_ROOT_OF_HALF = 0x3FE6A09E667F3BCD
_ROUNDER = 1.5 * 2**_MANTISSA  # adding it leaves the nearest whole number in a float's low bits
_LEAST_EXPONENT = -1000.0

#: log₂((1 + s) / (1 − s)) / s, in powers of s².
_LOG_SERIES = [2 / math.log(2) / (2 * term + 1) for term in range(10)]
_EXP_SERIES = [math.log(2) ** term / math.factorial(term) for term in range(13)]


def _floats(value: float) -> Any:
    return _FLOATS([value] * WIDTH)


def _words(value: int) -> Any:
    return _WORDS([value] * WIDTH)


def _call(builder: Any, name: str, result: Any, arguments: Sequence[Any], **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, arguments, **options)


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    value = _floats(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = _call(builder, "fmuladd", _FLOATS, [value, x, _floats(coefficient)])
    return value


@intrinsic
def multiply_add(_: Any, first: Any, second: Any, third: Any) -> Any:
    """first · second + third, in one instruction where the processor has it."""
    return first(first, second, third), lambda context, builder, signature, arguments: _call(
        builder, "fmuladd", _FLOATS, arguments
    )


@intrinsic
def sum_of(_: Any, lanes: Any) -> Any:
    return types.float64(lanes), lambda context, builder, signature, arguments: _call(
        builder, "vector.reduce.fadd", ir.DoubleType(), [ir.DoubleType()(0.0), *arguments], fastmath=("reassoc",)
    )


@intrinsic
def log2(_: Any, lanes: Any) -> Any:
    """Of numbers from 0 up."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], _WORDS)
        exponent = builder.ashr(builder.sub(bits, _words(_ROOT_OF_HALF)), _words(_MANTISSA))
        near_one = builder.bitcast(builder.sub(bits, builder.shl(exponent, _words(_MANTISSA))), _FLOATS)
        s = builder.fdiv(builder.fsub(near_one, _floats(1.0)), builder.fadd(near_one, _floats(1.0)))
        series = _polynomial(builder, builder.fmul(s, s), _LOG_SERIES)
        whole = builder.sitofp(builder.trunc(exponent, ir.VectorType(ir.IntType(32), WIDTH)), _FLOATS)
        logarithm = _call(builder, "fmuladd", _FLOATS, [s, series, whole])
        return builder.select(builder.fcmp_ordered(">", arguments[0], _floats(0.0)), logarithm, _floats(-math.inf))

    return lanes(lanes), generate


@intrinsic
def exp2(_: Any, lanes: Any) -> Any:
    """Of numbers up to 1000. Under −1000 it is 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rounded = builder.fadd(arguments[0], _floats(_ROUNDER))
        rest = builder.fsub(arguments[0], builder.fsub(rounded, _floats(_ROUNDER)))
        bits = builder.bitcast(_polynomial(builder, rest, _EXP_SERIES), _WORDS)
        power = builder.add(bits, builder.shl(builder.bitcast(rounded, _WORDS), _words(_MANTISSA)))
        in_range = builder.fcmp_ordered(">", arguments[0], _floats(_LEAST_EXPONENT))
        return builder.select(in_range, builder.bitcast(power, _FLOATS), _floats(0.0))

    return lanes(lanes), generate
