"""The 8-bit dot product, the one operation that names an instruction set."""

from typing import Any

from llvmlite import ir

from kentron.kernels.lanes import broadcast
from kentron.kernels.memory import by_register
from kentron.kernels.primitive import I8, I16, I32, Code, Operand, primitive
from kentron.kernels.processor import HAS_VNNI, WIDTH

# Without VNNI, pairs of products saturate at 16 bits, so signed bytes must stay within 64.
SIGNED_LIMIT = 127 if HAS_VNNI else 64

PAIR_SUMS = {
    8: ("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd"),
    16: ("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512"),
}


@primitive(lambda total, unsigned, signed: total)
def dot_bytes(code: Code, total: Operand, unsigned: Operand, signed: Operand) -> Any:
    """Add to each lane's int32 the dot product of its four bytes and the scalar's four.

    All three hold their integer bits in float32, so tiles have one type for every arithmetic.
    """
    builder, ints = code.builder, ir.VectorType(I32, WIDTH)

    def emit(*registers: Any) -> Any:
        sums, *factors = (builder.bitcast(register, ints) for register in registers)
        if HAS_VNNI:
            return code.call(f"llvm.x86.avx512.vpdpbusd.{32 * WIDTH}", ints, sums, *factors)
        multiply, widen = PAIR_SUMS[WIDTH]
        shorts = ir.VectorType(I16, 2 * WIDTH)
        as_bytes = (builder.bitcast(factor, ir.VectorType(I8, 4 * WIDTH)) for factor in factors)
        pairs = code.call(multiply, shorts, *as_bytes)
        return builder.add(sums, code.call(widen, ints, pairs, shorts([1] * 2 * WIDTH)))

    operands = total.value, unsigned.value, broadcast(code, signed, total.type)
    return builder.bitcast(by_register(builder, emit, *operands), total.value.type)
