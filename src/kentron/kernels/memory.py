"""Moving data about inside kernels: offsets, stack space, gathers, lists and transposes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from kentron.kernels.arrays import CACHE_LINE
from kentron.kernels.lanes import Vector, broadcast, lane_range
from kentron.kernels.primitive import F32, I8, I32, I64, Code, Operand, nothing, primitive
from kentron.kernels.processor import LANES, WIDTH
from kentron.kernels.structs import Pointer

# For each byte, the positions of its set bits, one in each byte of a word.
SET_BITS = [
    int.from_bytes(bytes(bit for bit in range(8) if byte >> bit & 1), "little")
    for byte in range(256)
]


@primitive(lambda pointer, offset: pointer)
def skip(code: Code, pointer: Operand, offset: Operand) -> Any:
    """pointer[offset:]"""
    return code.builder.gep(pointer.value, [code.cast(offset, types.intp)])


@primitive(lambda pointer: types.int64)
def address_of(code: Code, pointer: Operand) -> Any:
    return code.builder.ptrtoint(pointer.value, I64)


@primitive(lambda dtype, count: Pointer(dtype.instance_type))
def stack(code: Code, dtype: Operand, count: Operand) -> Any:
    """Room for a constant number of values, until the calling function returns."""
    element = code.context.get_value_type(code.result.dtype)
    with code.builder.goto_entry_block():
        room = code.builder.alloca(element, count.type.literal_value)
    room.align = CACHE_LINE
    return room


@primitive(nothing)
def prefetch(code: Code, address: Operand) -> None:
    """Start fetching the cache line at an address, which need not be valid."""
    place = code.builder.inttoptr(address.value, cgutils.voidptr_t)
    code.call("llvm.prefetch.p0", ir.VoidType(), place, I32(0), I32(3), I32(1))


@primitive(lambda table, indices: Vector(table.dtype, LANES))
def gather(code: Code, table: Operand, indices: Operand) -> Any:
    """table[indices[:LANES]], by scalar loads: most processors' own gathers are no faster."""
    builder = code.builder
    vector = code.context.get_value_type(code.result)(ir.Undefined)
    for lane in range(LANES):
        index = builder.load(builder.gep(indices.value, [I64(lane)]))
        value = builder.load(builder.gep(table.value, [index]))
        vector = builder.insert_element(vector, value, I32(lane))
    return vector


@primitive(lambda *_: types.int64)
def append_lanes(code: Code, out: Operand, count: Operand, first: Operand, bits: Operand) -> Any:
    """Append first + lane to out[:count] for each set bit, and return the new count.

    It has no branches, and may scribble on the eight places after the list's end.
    """
    builder, eight = code.builder, ir.VectorType(I32, 8)
    words = ir.ArrayType(I64, len(SET_BITS))(SET_BITS)
    table = code.context.insert_unique_const(builder.module, "set_bits", words)
    start, end = broadcast(code, first, Vector(types.int32, 8)), code.cast(count, types.int64)
    for lane in range(0, LANES, 8):
        byte = builder.and_(builder.lshr(bits.value, I64(lane)), I64(255))
        word = builder.load(builder.gep(table, [I64(0), byte]))
        found = builder.zext(builder.bitcast(word, ir.VectorType(I8, 8)), eight)
        place = builder.bitcast(builder.gep(out.value, [end]), eight.as_pointer())
        builder.store(builder.add(found, builder.add(start, eight([lane] * 8))), place, align=4)
        end = builder.add(end, builder.ctpop(byte))
    return end


def _interleavings(run: int) -> list[list[int]]:
    """The two shuffles that merge a pair of registers by runs, each a single instruction."""
    both = [0, WIDTH]
    if run < 4:  # within each 128-bit part
        return [
            [
                source + part + half + start + lane
                for part in range(0, WIDTH, 4)
                for start in range(0, 2, run)
                for source in both
                for lane in range(run)
            ]
            for half in (0, 2)
        ]
    return [
        [
            source + part + lane
            for source in both
            for part in range(odd, WIDTH, 8)
            for lane in range(4)
        ]
        for odd in (0, 4)
    ]


@primitive(nothing)
def transpose(code: Code, source: Operand, starts: Operand, out: Operand) -> None:
    """out[f * LANES + r] = source[starts[r] + f] for r and f below WIDTH."""
    builder, register = code.builder, ir.VectorType(F32, WIDTH)
    vectors, columns = [], [list(range(WIDTH))] * WIDTH
    for r in range(WIDTH):
        start = Operand(starts.type.dtype, builder.load(builder.gep(starts.value, [I64(r)])))
        vectors.append(builder.load(code.address(source, start, register), align=4))
    for run in (1 << step for step in range(WIDTH.bit_length() - 1)):
        for a in (a for a in range(WIDTH) if not a & run):
            pair, labels = (vectors[a], vectors[a + run]), columns[a] + columns[a + run]
            for place, lanes in zip((a, a + run), _interleavings(run), strict=True):
                vectors[place] = builder.shuffle_vector(*pair, ir.VectorType(I32, WIDTH)(lanes))
                columns[place] = [labels[lane] for lane in lanes]
    for vector, (column, *_) in zip(vectors, columns, strict=True):
        offset = Operand(types.int64, I64(column * LANES))
        builder.store(vector, code.address(out, offset, register), align=4)


def by_register(builder: Any, emit: Any, *vectors: Any) -> Any:
    """Apply an instruction that takes single registers to whole vectors."""
    parts = [
        emit(*(lane_range(builder, vector, first, WIDTH) for vector in vectors))
        for first in range(0, vectors[0].type.count, WIDTH)
    ]
    while len(parts) > 1:
        count = 2 * parts[0].type.count
        joined = ir.VectorType(I32, count)(list(range(count)))
        parts = [builder.shuffle_vector(*parts[i : i + 2], joined) for i in range(0, len(parts), 2)]
    return parts[0]
