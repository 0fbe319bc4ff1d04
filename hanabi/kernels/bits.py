"""Sets held as the bits of an integer, and random numbers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...kernels.jit import CPU_FEATURES, helper

WORD = 64
_FAST_DEPOSIT = "+avx512f" in CPU_FEATURES and "+bmi2" in CPU_FEATURES


@intrinsic
def count(typing: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest(typing: Any, bits: Any) -> Any:
    """The place of the lowest set bit."""
    return types.int64(types.int64), lambda context, builder, signature, values: builder.cttz(
        values[0], cgutils.false_bit
    )


@intrinsic
def bfloat(typing: Any, number: Any) -> Any:
    """The bits of a number as a bfloat16, rounded towards zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(32))
        return builder.trunc(builder.lshr(bits, bits.type(16)), ir.IntType(16))

    return types.int16(types.float32), generate


@intrinsic
def from_bfloat(typing: Any, bits: Any) -> Any:
    """The number whose bits as a bfloat16 these are."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = builder.zext(values[0], ir.IntType(32))
        return builder.bitcast(builder.shl(wide, wide.type(16)), ir.FloatType())

    return types.float32(types.int16), generate


def _is_for_gpu(builder: Any) -> bool:
    return bool(builder.module.triple.startswith("nvptx"))


@intrinsic
def _on_gpu(typing: Any) -> Any:
    return types.boolean(), lambda context, builder, signature, values: ir.IntType(1)(_is_for_gpu(builder))


@intrinsic
def unpack_word(typing: Any, array: Any, index: Any, bits: Any) -> Any:
    """Store 64 bits as 64 bytes from a flat index on. With AVX-512 that is three instructions."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target = context.make_array(signature.args[0])(context, builder, values[0])
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, builder.add(values[1], values[1].type(WORD - 1)), target.nitems)
        flags = builder.bitcast(values[2], ir.VectorType(ir.IntType(1), WORD))
        vector = builder.zext(flags, ir.VectorType(ir.IntType(8), WORD))
        builder.store(vector, builder.bitcast(builder.gep(target.data, [values[1]]), vector.type.as_pointer()), align=1)

    return types.none(array, types.int64, types.int64), generate


@helper
def unpack(out: Any, start: int, bits: int, width: int) -> None:
    """Write `width` bits as bytes at a flat index of `out`.

    Up to 63 later bytes are overwritten too, so an array must be filled from front to back.
    """
    if start + WORD <= out.size:
        unpack_word(out, start, bits)
    else:
        for place in range(width):
            out.flat[start + place] = bits >> place & 1


@helper
def first(number: int) -> int:
    """An integer with its lowest `number` bits set."""
    return (1 << number) - 1


@intrinsic
def _deposit(typing: Any, bits: Any, places: Any) -> Any:
    """x86's `pdep`, which every processor with AVX-512 does in three cycles."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not _FAST_DEPOSIT or _is_for_gpu(builder):
            return values[0]  # never reached
        kind = ir.FunctionType(values[0].type, [value.type for value in values])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64"), values)

    return types.int64(types.int64, types.int64), generate


@helper
def nth(bits: int, skipped: int) -> int:
    """The place of the set bit that has `skipped` set bits below it."""
    if _FAST_DEPOSIT and not _on_gpu():
        return lowest(_deposit(1 << skipped, bits))
    place = 0
    for width in (32, 16, 8, 4, 2, 1):
        place += width * (count(bits & first(place + width)) <= skipped)
    return place


@helper
def splitmix64(seed: int, step: int) -> int:
    """Output number `step` of the SplitMix64 generator that starts from `seed`."""
    mixed = np.uint64(seed) + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(mixed ^ mixed >> np.uint64(31))  # type: ignore[return-value]


@helper
def uniform(random_bits: int) -> float:
    """A uniform number between 0 and 1, from random bits."""
    return ((random_bits & first(52)) + 0.5) / (1 << 52)


@helper
def pick(bits: int, random_bits: int) -> int:
    """The place of a uniformly chosen set bit."""
    return nth(bits, (random_bits & first(52)) * count(bits) >> 52)
