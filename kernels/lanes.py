"""A vector register of float32 as a Numba type.

Numba's auto-vectoriser gives up on exponentials, reductions and early exits, so the kernels say
what they mean: a `Lanes` value is `LANES` numbers that `+ - * / < > >=` act on at once, with scalars
broadcast. LLVM turns that into AVX-512, AVX2 or NEON. Indices count elements from the start of a
C-contiguous array, whatever its shape.
"""

import ctypes
import math
import operator
import platform
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from .jit import CPU_FEATURES

_AVX512 = "+avx512dq" in CPU_FEATURES
LANES = 16 if _AVX512 else 8
VECTOR_BITS = 512 if _AVX512 else 256 if "+avx" in CPU_FEATURES else 128  # of the processor's registers
Lanes: TypeAlias = Any

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_INT, LANES)
_BITS = ir.VectorType(ir.IntType(1), LANES)
_SUFFIX = f"v{LANES}f32"
_MANTISSA_BITS = 23


def padded(count: int) -> int:
    """`count` rounded up to whole vectors."""
    return -(-count // LANES) * LANES


def aligned(*shape: int) -> NDArray[np.float32]:
    """An uninitialised array that starts on a cache line, so that no vector straddles two."""
    buffer = np.empty(4 * math.prod(shape) + 64, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer.data))  # far quicker than `buffer.ctypes`
    return np.ndarray(shape, np.float32, buffer, -address % 64)


class _Vector(types.Type):
    def __init__(self, name: str) -> None:
        super().__init__(name)


_lanes, _mask = _Vector("Lanes"), _Vector("Mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _lanes else _BITS)


def _repeat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, LANES)(ir.Undefined), scalar, _INT(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code generation for `emit(builder, *vectors)`, with scalar arguments broadcast."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            value if isinstance(kind, _Vector) else _repeat(builder, context.cast(builder, value, kind, types.float32))
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *vectors)

    return generate


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _define_operator(functions: tuple[Any, ...], result: _Vector, emit: Callable[..., Any]) -> None:
    def typer(left: types.Type, right: types.Type) -> _Vector | None:
        return result if _lanes in (left, right) else None

    for function in functions:
        type_callable(function)(lambda context: typer)
        for operands in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
            lower_builtin(function, *operands)(_on_vectors(emit))


_FUSE = ("contract",)  # a * b + c may become one instruction
_define_operator((operator.add, operator.iadd), _lanes, lambda ir, a, b: ir.fadd(a, b, flags=_FUSE))
_define_operator((operator.sub, operator.isub), _lanes, lambda ir, a, b: ir.fsub(a, b, flags=_FUSE))
_define_operator((operator.mul, operator.imul), _lanes, lambda ir, a, b: ir.fmul(a, b, flags=_FUSE))
_define_operator((operator.truediv,), _lanes, lambda ir, a, b: ir.fdiv(a, b))
_define_operator((operator.lt,), _mask, lambda ir, a, b: ir.fcmp_ordered("<", a, b))
_define_operator((operator.ge,), _mask, lambda ir, a, b: ir.fcmp_ordered(">=", a, b))
_define_operator((operator.gt,), _mask, lambda ir, a, b: ir.fcmp_ordered(">", a, b))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def splat(typing: Any, scalar: Any) -> Any:
    """A scalar in every lane."""
    return _lanes(scalar), _on_vectors(lambda builder, vector: vector)


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, 2, ..."""
    return _lanes(), _on_vectors(lambda builder: _FLOATS([float(lane) for lane in range(LANES)]))


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """The larger in each lane; `b` where either is NaN."""
    return _lanes(a, b), _on_vectors(_larger)


@intrinsic
def minimum(typing: Any, a: Any, b: Any) -> Any:
    """The smaller in each lane; `b` where either is NaN."""
    return _lanes(a, b), _on_vectors(lambda ir, a, b: ir.select(ir.fcmp_ordered("<", a, b), a, b))


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return _lanes(mask, chosen, other), _on_vectors(lambda ir, mask, a, b: ir.select(mask, a, b))


@intrinsic
def magnitude(typing: Any, vector: Any) -> Any:
    return _lanes(vector), _on_vectors(lambda ir, v: _call(ir, f"llvm.fabs.{_SUFFIX}", _FLOATS, v))


@intrinsic
def rounded(typing: Any, vector: Any) -> Any:
    return _lanes(vector), _on_vectors(lambda ir, v: _call(ir, f"llvm.rint.{_SUFFIX}", _FLOATS, v))


@intrinsic
def any_lane(typing: Any, mask: Any) -> Any:
    def emit(builder: Any, mask: Any) -> Any:
        bits = builder.bitcast(mask, ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(mask), _on_vectors(emit)


def _fold(builder: Any, vector: Any, combine: Callable[..., Any]) -> Any:
    """Combine all lanes by halving."""
    width = LANES
    while width := width // 2:
        upper = builder.shuffle_vector(vector, vector, _INTS([lane ^ width for lane in range(LANES)]))
        vector = combine(builder, vector, upper)
    return builder.extract_element(vector, _INT(0))


@intrinsic
def lane_sum(typing: Any, vector: Any) -> Any:
    return types.float32(vector), _on_vectors(lambda builder, v: _fold(builder, v, ir.IRBuilder.fadd))


@intrinsic
def lane_max(typing: Any, vector: Any) -> Any:
    return types.float32(vector), _on_vectors(lambda builder, v: _fold(builder, v, _larger))


def _clamp_and_floor(builder: Any, vector: Any) -> tuple[Any, Any]:
    clamped = _larger(builder, vector, _FLOATS([-127.0] * LANES))
    return clamped, _call(builder, f"llvm.floor.{_SUFFIX}", _FLOATS, clamped)


def _call_avx512(builder: Any, name: str, first: Any, second: Any) -> Any:
    every_lane, usual_rounding = ir.IntType(16)(-1), _INT(4)
    return _call(
        builder, f"llvm.x86.avx512.mask.{name}.ps.512", _FLOATS, first, second, first, every_lane, usual_rounding
    )


@intrinsic
def fraction(typing: Any, z: Any) -> Any:
    """z - floor(z), for z ≥ -127."""

    def emit(builder: Any, z: Any) -> Any:
        if _AVX512:
            return _call_avx512(builder, "reduce", z, _INT(0b1001))  # round down, quietly
        return builder.fsub(*_clamp_and_floor(builder, z))

    return _lanes(z), _on_vectors(emit)


@intrinsic
def scale_by_floor(typing: Any, vector: Any, z: Any) -> Any:
    """vector · 2^floor(z), for z < 128; zero once that underflows."""

    def emit(builder: Any, vector: Any, z: Any) -> Any:
        if _AVX512:
            return _call_avx512(builder, "scalef", vector, z)
        exponent = builder.add(builder.fptosi(_clamp_and_floor(builder, z)[1], _INTS), _INTS([127] * LANES))
        return builder.fmul(vector, builder.bitcast(builder.shl(exponent, _INTS([_MANTISSA_BITS] * LANES)), _FLOATS))

    return _lanes(vector, z), _on_vectors(emit)


@intrinsic
def split_exponent(typing: Any, vector: Any) -> Any:
    """The `e` and `m` in [1, 2) for which a positive number is m · 2ᵉ."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], _INTS)
        shift = _INTS([_MANTISSA_BITS] * LANES)
        exponent = builder.sub(builder.lshr(bits, shift), _INTS([127] * LANES))
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _FLOATS)
        return context.make_tuple(builder, signature.return_type, (builder.sitofp(exponent, _FLOATS), mantissa))

    return types.UniTuple(_lanes, 2)(vector), generate


@intrinsic
def registers(typing: Any, count: Any) -> Any:
    """A constant number of zeroed vectors, indexed like a list. Unrolled loops keep them in registers."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = cgutils.alloca_once(builder, ir.ArrayType(_FLOATS, count.literal_value))
        builder.store(block.type.pointee(None), block)
        return builder.bitcast(block, _FLOATS.as_pointer())

    return types.CPointer(_lanes)(count), generate


def _address(context: Any, builder: Any, signature: Any, values: Any, count: Any = None) -> Any:
    """Where a vector starts, checked against the array's end under NUMBA_BOUNDSCHECK."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    index = values[1]
    if context.enable_boundscheck:
        width = index.type(LANES)
        if count is not None:
            width = builder.select(builder.icmp_signed("<", count, width), count, width)
        for element in (index, builder.add(index, builder.sub(width, index.type(1)))):
            cgutils.do_boundscheck(context, builder, element, array.nitems)
    return builder.bitcast(builder.gep(array.data, [index]), _FLOATS.as_pointer())


def _first_lanes(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _INTS(list(range(LANES))), _repeat(builder, builder.trunc(count, _INT)))


def _is_vector_array(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_lanes(array, types.int64), generate) if _is_vector_array(array) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.none(array, types.int64, _lanes), generate) if _is_vector_array(array) else None


@intrinsic
def load_first(typing: Any, array: Any, index: Any, count: Any, fill: Any) -> Any:
    """Load up to `count` elements; the other lanes hold `fill`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, values[2])
        operands = address, _INT(4), _first_lanes(builder, values[2]), _repeat(builder, values[3])
        return _call(builder, f"llvm.masked.load.{_SUFFIX}.p0", _FLOATS, *operands)

    return (_lanes(array, types.int64, types.int64, types.float32), generate) if _is_vector_array(array) else None


@intrinsic
def store_first(typing: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    """Store up to `count` lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, values[2])
        operands = values[3], address, _INT(4), _first_lanes(builder, values[2])
        _call(builder, f"llvm.masked.store.{_SUFFIX}.p0", ir.VoidType(), *operands)

    return (types.none(array, types.int64, types.int64, _lanes), generate) if _is_vector_array(array) else None


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start bringing an element into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, values[1].type(1))
        for_reading, keep_close, as_data = _INT(0), _INT(3), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, as_data)

    return (types.none(array, types.int64), generate) if _is_vector_array(array) else None


def _edit_float_mode(builder: Any, edit: Callable[[Any], Any]) -> Any:
    """Replace x86's floating-point mode by `edit(mode)` and return the old one."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return _INT(0)
    slot = cgutils.alloca_once(builder, _INT)
    _call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), slot)
    mode = builder.load(slot)
    builder.store(edit(mode), slot)
    _call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), slot)
    return mode


@intrinsic
def flush_denormals(typing: Any) -> Any:
    """Treat numbers below 1e-38 as zero, where x86 would stall on them. Returns the mode to restore."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _edit_float_mode(builder, lambda mode: builder.or_(mode, _INT(0x8040)))

    return types.int32(), generate


@intrinsic
def restore_denormals(typing: Any, mode: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _edit_float_mode(builder, lambda mode: values[0])

    return types.none(types.int32), generate
