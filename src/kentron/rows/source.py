"""Reads rows of any real dtype and layout into scratch space, a few at a time."""

import functools
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from kentron.kernels.arrays import Doubles, Floats, Ints, round_up
from kentron.kernels.jit import Routine, helper, invoke
from kentron.kernels.lanes import Vector, fma, lane_numbers, load, store
from kentron.kernels.memory import prefetch, stack
from kentron.kernels.primitive import F32, F64, I8, I32, I64, Code, Operand, primitive
from kentron.kernels.processor import HAS_FLOAT16
from kentron.kernels.structs import pointer_to, struct

RUN = 16  # the values of one row that are read at once
MAX_BATCH = 32
NARROW = 4  # rows up to this wide are faster to read value by value


@struct
class Source(NamedTuple):
    """An array's place in memory. Whoever holds this must keep the array alive."""

    address: int
    row_stride: int
    column_stride: int
    width: int
    pitch: int  # the room that a row needs in scratch space
    batch: int  # how many rows to widen at a time, so that they stay in the fastest cache
    last_run: int  # the highest address at which `pitch` values lie within the array, or 0
    read_floats: int
    read_doubles: int


@struct
class Frame(NamedTuple):
    """A change of coordinates, x * scale + offset, where scale is a power of two."""

    scale: float
    offset: Doubles  # `pitch` long


def source_of(array: NDArray[Any]) -> Source:
    (count, width), (row_stride, column_stride) = array.shape, array.strides
    address, pitch = array.ctypes.data, round_up(width, RUN)
    last_run = 0
    if column_stride == array.itemsize and width > NARROW:
        last_run = address + max((count - 1) * row_stride, 0) - (pitch - width) * column_stride
    batch = min(max(2048 // pitch, 4), MAX_BATCH)
    readers = _readers(array.dtype)
    return Source(address, row_stride, column_stride, width, pitch, batch, last_run, *readers)


@functools.cache
def _readers(dtype: np.dtype[Any]) -> tuple[int, ...]:
    stored = int.from_bytes(
        dtype.str.encode(), "little"
    )  # Numba fixes only ints, so spell it as one
    return tuple(_read.address(stored=stored, out=pointer_to(t)) for t in (np.float32, np.float64))


def _half_to_float(builder: Any, bits: Any, shaped: Any) -> Any:
    if HAS_FLOAT16:
        return builder.fpext(builder.bitcast(bits, shaped(ir.HalfType())), shaped(F32))
    ints, floats = shaped(I32), shaped(F32)

    def constant(of: Any, value: float) -> Any:
        return of([value] * RUN if isinstance(of, ir.VectorType) else value)

    shifted = builder.shl(builder.sext(bits, ints), constant(ints, 13))
    fields = builder.bitcast(builder.and_(shifted, constant(ints, -0x70002000)), floats)
    exponent = constant(ints, 0x0F800000)
    special = builder.icmp_signed("==", builder.and_(shifted, exponent), exponent)
    finite = builder.fmul(fields, constant(floats, 2.0**112))
    return builder.select(special, constant(floats, np.nan), finite)


@primitive(lambda stored, address, run=None: Vector(types.float64, RUN) if run else types.float64)
def widen(code: Code, stored: Operand, address: Operand, run: Operand | None = None) -> Any:
    """The value at an address as float64, or the RUN values from there on."""
    builder = code.builder
    dtype = np.dtype(stored.type.literal_value.to_bytes(3, "little").decode())

    def shaped(element: Any) -> Any:
        return ir.VectorType(element, RUN) if run else element

    raw = shaped(ir.IntType(8 * dtype.itemsize))
    bits = builder.load(builder.inttoptr(address.value, raw.as_pointer()), align=1)
    if not dtype.isnative:
        bits = code.call(f"llvm.bswap.{f'v{RUN}' if run else ''}i{8 * dtype.itemsize}", raw, bits)
    if dtype.kind != "f":
        return (builder.sitofp if dtype.kind == "i" else builder.uitofp)(bits, shaped(F64))
    if dtype.itemsize == 8:
        return builder.bitcast(bits, shaped(F64))
    if dtype.itemsize == 4:
        return builder.fpext(builder.bitcast(bits, shaped(F32)), shaped(F64))
    return builder.fpext(_half_to_float(builder, bits, shaped), shaped(F64))


@Routine
def _read(
    stored: int,
    source: Source,
    frame: Frame,
    rows: Ints,
    count: int,
    out: Floats,
    row_pitch: int,
    column_pitch: int,
) -> None:
    """out[r * row_pitch + f * column_pitch] = rows[r]'s column f, in the frame.

    With a column pitch of 1, the places from `width` to `pitch` may receive anything.
    """
    scale, offset, step = frame.scale, frame.offset, source.column_stride
    done = 0
    while done < count and column_pitch == 1:
        at = source.address + rows[done] * source.row_stride
        if at > source.last_run:
            break
        ahead = source.address + rows[min(done + 2, count - 1)] * source.row_stride
        f = 0
        while f < source.width:
            prefetch(ahead + f * step)
            values = widen(stored, at + f * step, RUN)
            store(out, done * row_pitch + f, fma(values, scale, load(offset, f, RUN)))
            f += RUN
        done += 1
    if done < count:
        for f in range(source.width):
            column, shift = source.address + f * step, offset[f]
            for r in range(done, count):
                value = widen(stored, column + rows[r] * source.row_stride)
                out[r * row_pitch + f * column_pitch] = value * scale + shift


@helper
def read_batch(source: Source, frame: Frame, first: int, last: int, out: Doubles) -> int:
    """Read one batch of the rows from `first` to `last`, and return its size."""
    rows, count = stack(np.int32, MAX_BATCH), min(source.batch, last - first)
    store(rows, 0, lane_numbers(MAX_BATCH) + first)
    invoke(source.read_doubles, 0, source, frame, rows, count, out, source.pitch, 1)
    return count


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
            builder.store(
                builder.load(builder.inttoptr(address.value, run.as_pointer()), align=1), spare
            )
    return builder.zext(builder.load(spare), ir.VectorType(I32, RUN))
