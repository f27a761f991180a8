"""Loads values of any real dtype inside kernels, which get the dtype as a constant `stored`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from kentron.kernels.lanes import Vector
from kentron.kernels.primitive import F32, F64, I8, I32, I64, Code, Operand, primitive
from kentron.kernels.processor import HAS_FLOAT16, LANES

RUN = 16  # the values of one row that are loaded at once
UNIT = 2**32  # the bit of `stored` that asks for rows at unit length


def stored_code(dtype: np.dtype[Any], unit: bool = False) -> int:
    return int.from_bytes(dtype.str.encode(), "little") | unit * UNIT


def _dtype(stored: Any) -> np.dtype[Any]:
    """bfloat16 comes out as two bytes of void."""
    return np.dtype((stored.literal_value % UNIT).to_bytes(4, "little").rstrip(b"\0").decode())


@primitive(lambda stored: types.int64)
def stored_size(code: Code, stored: Operand) -> Any:
    """The bytes of one value."""
    return I64(_dtype(stored.type).itemsize)


def _exact_float(stored: Any) -> Any:
    """The narrowest float type that holds the stored values."""
    dtype = _dtype(stored)
    return types.float32 if dtype.kind == "V" or np.can_cast(dtype, np.float32) else types.float64


def _half_to_float(builder: Any, bits: Any) -> Any:
    count = bits.type.count
    ints, floats = ir.VectorType(I32, count), ir.VectorType(F32, count)
    if HAS_FLOAT16:
        return builder.fpext(builder.bitcast(bits, ir.VectorType(ir.HalfType(), count)), floats)
    shifted = builder.shl(builder.sext(bits, ints), ints([13] * count))
    fields = builder.bitcast(builder.and_(shifted, ints([-0x70002000] * count)), floats)
    exponent = ints([0x0F800000] * count)
    special = builder.icmp_signed("==", builder.and_(shifted, exponent), exponent)
    return builder.select(
        special, floats([np.nan] * count), builder.fmul(fields, floats([2.0**112] * count))
    )


class Extended(ir.Type):
    """The 80-bit long double of x86, which llvmlite does not name."""

    def _to_string(self) -> str:
        return "x86_fp80"


def _extended_to_double(builder: Any, bits: Any) -> Any:
    count = bits.type.count
    significant = builder.trunc(bits, ir.VectorType(ir.IntType(80), count))
    extended = builder.bitcast(significant, ir.VectorType(Extended(), count))
    return builder.fptrunc(extended, ir.VectorType(F64, count))


def _decode(code: Code, dtype: np.dtype[Any], bits: Any) -> Any:
    builder, result = code.builder, code.context.get_value_type(code.result)
    if not dtype.isnative:
        bits = code.call(f"llvm.bswap.v{result.count}i{8 * dtype.itemsize}", bits.type, bits)
    if dtype.kind == "V":  # the upper half of a float32
        ints = ir.VectorType(I32, result.count)
        return builder.bitcast(
            builder.shl(builder.zext(bits, ints), ints([16] * ints.count)), result
        )
    if dtype.kind != "f":
        return (builder.sitofp if dtype.kind == "i" else builder.uitofp)(bits, result)
    if dtype.itemsize > 8:
        return _extended_to_double(builder, bits)
    return _half_to_float(builder, bits) if dtype.itemsize == 2 else builder.bitcast(bits, result)


def _load_at(builder: Any, address: Any, of: Any) -> Any:
    return builder.load(builder.inttoptr(address, of.as_pointer()), align=1)


@primitive(lambda stored, address, count: Vector(_exact_float(stored), count.literal_value))
def load_stored(code: Code, stored: Operand, address: Operand, count: Operand) -> Any:
    """`count` consecutive values, as floats or doubles."""
    dtype = _dtype(stored.type)
    raw = ir.VectorType(ir.IntType(8 * dtype.itemsize), code.result.width)
    return _decode(code, dtype, _load_at(code.builder, address.value, raw))


@primitive(lambda stored, offsets, address: Vector(_exact_float(stored), LANES))
def gather_stored(code: Code, stored: Operand, offsets: Operand, address: Operand) -> Any:
    """The values at address + offsets[:LANES], as floats or doubles."""
    builder, dtype = code.builder, _dtype(stored.type)
    bits = ir.VectorType(ir.IntType(8 * dtype.itemsize), LANES)(ir.Undefined)
    for lane in range(LANES):
        at = builder.add(address.value, builder.load(builder.gep(offsets.value, [I64(lane)])))
        bits = builder.insert_element(bits, _load_at(builder, at, bits.type.element), I32(lane))
    return _decode(code, dtype, bits)


def _fitting_type(stored: Any, out: Any, floats: Any, doubles: Any) -> Any:
    return floats if _exact_float(stored) == out.dtype == types.float32 else doubles


@primitive(_fitting_type)
def fitting(code: Code, stored: Operand, out: Operand, floats: Operand, doubles: Operand) -> Any:
    """`floats` if stored values can go to `out` in float32 alone, otherwise `doubles`."""
    return floats.value if code.result == floats.type else doubles.value


@primitive(lambda address, available: Vector(types.int32, RUN))
def load_bytes(code: Code, address: Operand, available: Operand) -> Any:
    """RUN unsigned bytes from an address, with zeros in place of those not available."""
    builder, run = code.builder, ir.VectorType(I8, RUN)
    spare = cgutils.alloca_once(builder, run)
    with builder.if_else(builder.icmp_signed("<", available.value, I64(RUN))) as (short, whole):
        with short:
            builder.store(run(None), spare)
            values = builder.inttoptr(address.value, cgutils.voidptr_t)
            cgutils.raw_memcpy(builder, spare, values, available.value, 1)
        with whole:
            builder.store(_load_at(builder, address.value, run), spare)
    return builder.zext(builder.load(spare), ir.VectorType(I32, RUN))
