"""How Python values reach kernels: arrays as bare pointers, named tuples by reference.

Numba's own arrays carry seven words and wrap negative indices, which makes kernels slower to
call, to run and above all to compile.
"""

import typing
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, unbox

from kentron.kernels.arrays import Doubles, Floats, Ints, Longs
from kentron.kernels.primitive import I8, I32


class Pointer(types.CPointer):
    pass


class Struct(types.Type):
    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(name)


def pointer_to(dtype: Any) -> Pointer:
    return Pointer(from_dtype(np.dtype(dtype)))


NUMBA_TYPES: dict[Any, Any] = {
    type(None): types.none,
    bool: types.boolean,
    int: types.int64,
    float: types.float64,
    Floats: pointer_to(np.float32),
    Doubles: pointer_to(np.float64),
    Ints: pointer_to(np.int32),
    Longs: pointer_to(np.int64),
}


def _numba_type(hint: Any) -> Any:
    if typing.get_origin(hint) is tuple:
        return types.Tuple([NUMBA_TYPES[item] for item in typing.get_args(hint)])
    return NUMBA_TYPES[hint]


def annotated_types(owner: Any) -> dict[str, Any]:
    return {name: _numba_type(hint) for name, hint in typing.get_type_hints(owner).items()}


def struct[T](named_tuple: type[T]) -> type[T]:
    """Let kernels take this NamedTuple."""
    NUMBA_TYPES[named_tuple] = Struct(named_tuple.__name__, annotated_types(named_tuple))
    return named_tuple


register_model(Pointer)(models.PointerModel)
register_model(Struct)(models.OpaqueModel)


def _layout(context: Any, struct_type: Struct) -> Any:
    return ir.LiteralStructType([context.get_value_type(t) for t in struct_type.fields.values()])


class FieldTypes(AttributeTemplate):
    key = Struct

    def generic_resolve(self, struct_type: Struct, name: str) -> Any:
        return struct_type.fields.get(name)


def _read_field(context: Any, builder: Any, struct_type: Struct, address: Any, name: str) -> Any:
    fields = builder.bitcast(address, _layout(context, struct_type).as_pointer())
    position = list(struct_type.fields).index(name)
    value = builder.load(cgutils.gep_inbounds(builder, fields, 0, position))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))  # may leave loops
    return value


def _unbox_struct(struct_type: Struct, items: Any, c: Any) -> Any:
    fields = cgutils.alloca_once(c.builder, _layout(c.context, struct_type))
    failed = cgutils.false_bit
    for position, field_type in enumerate(struct_type.fields.values()):
        field = c.unbox(field_type, c.pyapi.tuple_getitem(items, position))
        c.builder.store(field.value, cgutils.gep_inbounds(c.builder, fields, 0, position))
        failed = c.builder.or_(failed, field.is_error)
    return NativeValue(c.builder.bitcast(fields, cgutils.voidptr_t), is_error=failed)


def _unbox_pointer(pointer: Pointer, array: Any, c: Any) -> Any:
    """Read the data pointer from NumPy's PyArrayObject, if dtype and layout are as declared."""
    builder, word = c.builder, np.dtype(np.intp).itemsize

    def member(instance: Any, words: int, of: Any, extra: int = 0) -> Any:
        offset = object.__basicsize__ + words * word + extra
        return builder.load(cgutils.pointer_add(builder, instance, offset, of.as_pointer()))

    letter = member(member(array, 5, cgutils.voidptr_t), 1, I8, extra=1)
    same_dtype = builder.icmp_unsigned("==", letter, I8(ord(np.dtype(pointer.dtype.name).char)))
    contiguous = builder.trunc(member(array, 6, I32), cgutils.bool_t)
    failed = builder.not_(builder.and_(same_dtype, contiguous))
    with builder.if_then(failed, likely=False):
        c.pyapi.err_set_string("PyExc_TypeError", f"a kernel needs contiguous {pointer.dtype}")
    return NativeValue(member(array, 0, c.context.get_value_type(pointer)), is_error=failed)


infer_getattr(FieldTypes)
lower_getattr_generic(Struct)(_read_field)
unbox(Struct)(_unbox_struct)
unbox(Pointer)(_unbox_pointer)
