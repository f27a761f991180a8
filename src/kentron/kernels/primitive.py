"""Defines the operations that kernels use as inline LLVM instructions."""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()


class Operand(NamedTuple):
    type: Any
    value: Any


class Code(NamedTuple):
    """Where a primitive writes its instructions, and the Numba type that they must produce."""

    context: Any
    builder: Any
    result: Any

    def cast(self, operand: Operand, to: Any) -> Any:
        return self.context.cast(self.builder, operand.value, operand.type, to)

    def call(self, name: str, returns: Any, *args: Any) -> Any:
        signature = ir.FunctionType(returns, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, args)

    def address(self, pointer: Operand, offset: Operand, of: Any) -> Any:
        """The address of pointer[offset], as a pointer to `of`."""
        element = self.builder.gep(pointer.value, [self.cast(offset, types.intp)], inbounds=True)
        return self.builder.bitcast(element, of.as_pointer())


def define(function: Any, result: Callable[..., Any], emit: Any, *patterns: Any) -> None:
    """Compile calls of `function` with `emit`.

    `result` maps the argument types to the result's type, or to None if the call is not ours.
    """

    class Template(AbstractTemplate):
        key = function
        prefer_literal = True

        def generic(self, args: Any, keywords: Any) -> Any:
            returns = result(*args)
            return None if returns is None else returns(*args)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = Code(context, builder, signature.return_type)
        value = emit(code, *map(Operand, signature.args, args, strict=True))
        return context.get_dummy_value() if value is None else value

    infer_global(function, types.Function(Template))
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(lower)


def primitive(result: Callable[..., Any]) -> Callable[[Any], Callable[..., Any]]:
    """Turn `emit(code, *operands)` into a function that kernels call without the first argument."""

    def register(emit: Any) -> Any:
        define(emit, result, emit)
        return emit

    return register


def nothing(*_: Any) -> Any:
    return types.none


@primitive(nothing)
def keep_rolled(code: Code) -> None:
    """Emits no instruction, but LLVM may not unroll the loop that holds it."""
    nop = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    code.builder.call(nop, [], attrs=("convergent", "nounwind"))
