"""The 8-bit and 16-bit dot products, the only operations that name an instruction set.

Their operands hold integer bits in float32, so that tiles have one type for every arithmetic.
"""

from functools import reduce
from itertools import batched
from typing import Any

from llvmlite import ir

from kentron.kernels.lanes import broadcast
from kentron.kernels.memory import by_register
from kentron.kernels.primitive import F32, I8, I16, I32, Code, Operand, primitive
from kentron.kernels.processor import HAS_INTEGER_PRODUCTS, HAS_VNNI, WIDTH

# Without VNNI, pairs of byte products saturate at 16 bits, so signed bytes must stay within 64.
SIGNED_LIMIT = 127 if HAS_VNNI else 64
# Two words' products are widened together if the signed bytes that share 16 bits add up to no more
# than this, in either sign. Those are the bytes 0, 1, 4 and 5 of eight, and the other four.
PAIRED_LIMIT = 128

INTS, SHORTS, BYTES = (ir.VectorType(t, 32 * WIDTH // t.width) for t in (I32, I16, I8))
BYTE_PAIRS, SHORT_PAIRS = (
    ("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512")
    if WIDTH == 16
    else ("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd")
)


def _dot_product(element: Any, fused: str) -> Any:
    @primitive(lambda total, *_: total)
    def emit(code: Code, total: Operand, *factors: Operand) -> Any:
        builder = code.builder
        if not HAS_INTEGER_PRODUCTS:  # no plan takes this branch, but it is still compiled
            return total.value

        def one_register(sums: Any, *factors: Any) -> Any:
            sums = builder.bitcast(sums, INTS)
            typed = [builder.bitcast(factor, INTS if HAS_VNNI else element) for factor in factors]
            if HAS_VNNI:
                return code.call(f"llvm.x86.avx512.{fused}.{32 * WIDTH}", INTS, sums, *typed)
            if element is BYTES:
                parts = (
                    code.call(BYTE_PAIRS, SHORTS, *two) for two in batched(typed, 2, strict=True)
                )
                typed = [reduce(builder.add, parts), SHORTS([1] * SHORTS.count)]
            return builder.add(sums, code.call(SHORT_PAIRS, INTS, *typed))

        operands = (broadcast(code, operand, total.type) for operand in (total, *factors))
        return builder.bitcast(by_register(builder, one_register, *operands), total.value.type)

    return emit


# Each takes (total, a, b), and adds to a lane's int32 the dot product of that lane in a and in b.
# Bytes are unsigned in a and signed in b. Without VNNI, another two factors may follow.
dot_bytes, dot_shorts = _dot_product(BYTES, "vpdpbusd"), _dot_product(SHORTS, "vpdpwssd")

# Adding this to a float32 below 2**22 leaves it, rounded to a whole number, in the low bits.
ROUNDER, ROUNDER_BITS = 1.5 * 2**23, 0x4B400000


@primitive(lambda low, high: low)
def pack_shorts(code: Code, low: Operand, high: Operand) -> Any:
    """Join the low 16 bits of each lane of two vectors."""
    builder, ints = code.builder, ir.VectorType(I32, low.type.width)
    first, second = (builder.bitcast(operand.value, ints) for operand in (low, high))
    first = builder.and_(first, ints([0xFFFF] * ints.count))
    joined = builder.or_(first, builder.shl(second, ints([16] * ints.count)))
    return builder.bitcast(joined, ir.VectorType(F32, ints.count))
