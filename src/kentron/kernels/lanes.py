"""A SIMD vector type for kernels, with NumPy's operators. Scalars broadcast.

The operations are plain LLVM IR, which LLVM splits into the processor's registers.
"""

import operator
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from kentron.kernels.primitive import F32, I32, I64, Code, Operand, define, nothing, primitive
from kentron.kernels.processor import LANES
from kentron.kernels.structs import NUMBA_TYPES


class Vector(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.width))


register_model(Vector)(VectorModel)

if TYPE_CHECKING:
    Lanes = Any
else:

    class Lanes:
        """Annotates one float32 for each row of a tile."""


NUMBA_TYPES[Lanes] = Vector(types.float32, LANES)


def _first_vector(*args: Any) -> Any:
    return next((arg for arg in args if isinstance(arg, Vector)), None)


def _mask_for(*args: Any) -> Any:
    vector = _first_vector(*args)
    return vector and Vector(types.boolean, vector.width)


def _width(literal: Any) -> int:
    return LANES if literal is None else literal.literal_value


def _suffix(vector: Vector) -> str:
    letter = "f" if isinstance(vector.dtype, types.Float) else "i"
    return f"v{vector.width}{letter}{vector.dtype.bitwidth}"


def broadcast(code: Code, operand: Operand, vector: Vector) -> Any:
    if isinstance(operand.type, Vector):
        return operand.value
    undefined = code.context.get_value_type(vector)(ir.Undefined)
    first = code.builder.insert_element(undefined, code.cast(operand, vector.dtype), I32(0))
    return code.builder.shuffle_vector(first, undefined, ir.VectorType(I32, vector.width)(None))


def _broadcast_all(code: Code, *operands: Operand) -> list[Any]:
    vector = _first_vector(*(operand.type for operand in operands))
    return [broadcast(code, operand, vector) for operand in operands]


def _define_operator(function: Any, result: Any, on_floats: str, on_ints: str, *how: str) -> None:
    def emit(code: Code, a: Operand, b: Operand) -> Any:
        floats = isinstance(_first_vector(a.type, b.type).dtype, types.Float)
        instruction = getattr(code.builder, on_floats if floats else on_ints)
        return instruction(*how, *_broadcast_all(code, a, b))

    define(function, result, emit, (Vector, Vector), (Vector, types.Number), (types.Number, Vector))


for _name in ("add", "sub", "mul"):
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define_operator(_function, _first_vector, f"f{_name}", _name)
_define_operator(operator.truediv, _first_vector, "fdiv", "sdiv")
_define_operator(operator.and_, _first_vector, "and_", "and_")
_define_operator(operator.or_, _first_vector, "or_", "or_")
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define_operator(getattr(operator, _name), _mask_for, "fcmp_ordered", "icmp_signed", _symbol)
define(operator.invert, _first_vector, lambda code, a: code.builder.not_(a.value), (Vector,))


@primitive(lambda pointer, offset, width=None: Vector(pointer.dtype, _width(width)))
def load(code: Code, pointer: Operand, offset: Operand, width: Operand | None = None) -> Any:
    vector = code.context.get_value_type(code.result)
    return code.builder.load(code.address(pointer, offset, vector), align=1)


@primitive(lambda pointer, offset, mask: Vector(pointer.dtype, mask.width))
def load_where(code: Code, pointer: Operand, offset: Operand, mask: Operand) -> Any:
    """The other lanes are zero, and their memory is not touched."""
    vector = code.context.get_value_type(code.result)
    place, name = code.address(pointer, offset, vector), _suffix(code.result)
    return code.call(f"llvm.masked.load.{name}.p0", vector, place, I32(1), mask.value, vector(None))


@primitive(nothing)
def store(code: Code, pointer: Operand, offset: Operand, vector: Operand) -> None:
    """Write the lanes from pointer[offset] on. Doubles round to floats; int bits go unchanged."""
    value = vector.value
    if (vector.type.dtype, pointer.type.dtype) == (types.float64, types.float32):
        value = code.builder.fptrunc(value, ir.VectorType(F32, vector.type.width))
    code.builder.store(value, code.address(pointer, offset, value.type), align=1)


@primitive(lambda vector, pointer: Vector(pointer.dtype, vector.width))
def cast_like(code: Code, vector: Operand, pointer: Operand) -> Any:
    """The floats or doubles of a vector, as the type that a pointer has."""
    if vector.type == code.result:
        return vector.value
    convert = code.builder.fpext if code.result.dtype == types.float64 else code.builder.fptrunc
    return convert(vector.value, code.context.get_value_type(code.result))


@primitive(lambda scalar, width=None: Vector(types.unliteral(scalar), _width(width)))
def splat(code: Code, scalar: Operand, width: Operand | None = None) -> Any:
    return broadcast(code, scalar, code.result)


@primitive(lambda width=None: Vector(types.int32, _width(width)))
def lane_numbers(code: Code, width: Operand | None = None) -> Any:
    return ir.VectorType(I32, code.result.width)(list(range(code.result.width)))


@primitive(_first_vector)
def fma(code: Code, a: Operand, b: Operand, c: Operand) -> Any:
    """a * b + c, fused where the processor can."""
    args = _broadcast_all(code, a, b, c)
    return code.call(f"llvm.fmuladd.{_suffix(code.result)}", args[0].type, *args)


@primitive(lambda mask, then, otherwise: _first_vector(then, otherwise))
def where(code: Code, mask: Operand, then: Operand, otherwise: Operand) -> Any:
    return code.builder.select(mask.value, *_broadcast_all(code, then, otherwise))


def _choose(symbol: str) -> Any:
    @primitive(_first_vector)
    def emit(code: Code, a: Operand, b: Operand) -> Any:
        args = _broadcast_all(code, a, b)
        return code.builder.select(code.builder.fcmp_ordered(symbol, *args), *args)

    return emit


def _elementwise(name: str) -> Any:
    @primitive(_first_vector)
    def emit(code: Code, a: Operand) -> Any:
        return code.call(f"llvm.{name}.{_suffix(a.type)}", a.value.type, a.value)

    return emit


def _conversion(instruction: str, dtype: Any) -> Any:
    @primitive(lambda a: Vector(dtype, a.width))
    def emit(code: Code, a: Operand) -> Any:
        return getattr(code.builder, instruction)(a.value, code.context.get_value_type(code.result))

    return emit


def _reduction(on_floats: str, on_ints: str) -> Any:
    @primitive(lambda a: a.dtype)
    def emit(code: Code, a: Operand) -> Any:
        builder, value, width = code.builder, a.value, a.type.width
        how = on_floats if isinstance(a.type.dtype, types.Float) else on_ints
        while width > 1:
            width //= 2
            low, high = (lane_range(builder, value, first, width) for first in (0, width))
            if how in "<>":
                value = builder.select(builder.fcmp_ordered(how, low, high), low, high)
            else:
                value = getattr(builder, how)(low, high)
        return builder.extract_element(value, I32(0))

    return emit


def lane_range(builder: Any, value: Any, first: int, count: int) -> Any:
    lanes = ir.VectorType(I32, count)(list(range(first, first + count)))
    return builder.shuffle_vector(value, value, lanes)


# Both give their second argument when either is NaN, which callers use to clear a NaN.
minimum, maximum = _choose("<"), _choose(">")
sqrt, absolute = _elementwise("sqrt"), _elementwise("fabs")
to_floats, to_ints = _conversion("sitofp", types.float32), _conversion("fptosi", types.int32)
to_bytes = _conversion("trunc", types.uint8)
to_shorts = _conversion("trunc", types.int16)
bits_as_ints = _conversion("bitcast", types.int32)
lane_sum, lane_min, lane_max = _reduction("fadd", "add"), _reduction("<", ""), _reduction(">", "")


@primitive(lambda mask: types.int64)
def lane_bits(code: Code, mask: Operand) -> Any:
    """The mask as an integer, with lane 0 in the lowest bit."""
    return code.builder.zext(code.builder.bitcast(mask.value, ir.IntType(mask.type.width)), I64)


@primitive(lambda bits: types.int64)
def count_bits(code: Code, bits: Operand) -> Any:
    return code.builder.ctpop(bits.value)


@primitive(lambda bits: types.int64)
def lowest_bit(code: Code, bits: Operand) -> Any:
    return code.builder.cttz(bits.value, ir.IntType(1)(1))
