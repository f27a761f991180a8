"""The ways to compile a function. Each takes its types from the annotations.

Nothing compiles at import. Compiled code allocates nothing and holds no interpreter lock.
"""

import functools
from collections.abc import Callable
from typing import Any, cast

from numba import njit, types
from numba.core import cgutils

from kentron.kernels.cache import cache_for
from kentron.kernels.compiler import HelperCompiler, KernelCompiler
from kentron.kernels.primitive import Code, Operand, define, nothing, primitive
from kentron.kernels.structs import annotated_types


def _signature(function: Any, **overrides: Any) -> Any:
    parameters = annotated_types(function) | overrides
    return parameters.pop("return")(*parameters.values())


def _dispatcher(function: Any, compiler: type[KernelCompiler], **options: bool) -> Any:
    options |= {"_nrt": False, "no_cfunc_wrapper": True}
    return njit(error_model="numpy", pipeline_class=compiler, **options)(function)


def _compile(function: Any, signature: Any, **options: bool) -> Any:
    dispatcher = _dispatcher(function, KernelCompiler, **options)
    dispatcher._cache = cache_for(function)
    dispatcher.compile(signature)
    return dispatcher.overloads[signature.args]


def kernel[F: Callable[..., Any]](function: F) -> F:
    """A function that Python calls."""

    @functools.cache
    def compiled() -> Any:
        return _compile(function, _signature(function), nogil=True)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return compiled().entry_point(*args)

    return cast(F, call)


def specialized[F: Callable[..., Any]](function: F) -> F:
    """A kernel that is compiled for each value of its first parameter."""
    first = function.__code__.co_varnames[0]

    @functools.cache
    def compiled(value: int) -> Any:
        return _compile(function, _signature(function, **{first: types.literal(value)}), nogil=True)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return compiled(args[0]).entry_point(*args)

    return cast(F, call)


def helper[F: Callable[..., Any]](function: F) -> F:
    """A function that compiled code calls, and that is linked into each caller."""

    @functools.cache
    def compiled() -> Any:
        signature = _signature(function)
        options = {"no_cpython_wrapper": True, "forceinline": True}
        compiler = _dispatcher(function, HelperCompiler, **options)._compiler
        return compiler.compile(signature.args, signature.return_type)

    def emit(code: Code, *operands: Operand) -> Any:
        callee = compiled()
        args = [code.cast(*pair) for pair in zip(operands, callee.signature.args, strict=True)]
        code.context.add_linking_libs([callee.library])
        descriptor = callee.fndesc
        return code.context.call_internal(code.builder, descriptor, callee.signature, args)

    define(function, lambda *_: compiled().signature.return_type, emit)
    return function


class Routine:
    """A function that compiled code calls by address, with `invoke`.

    One kernel then serves every dtype and arithmetic, and only the variants in use are compiled.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self.variants: dict[Any, Any] = {}

    def address(self, **fixed: Any) -> int:
        """Compile with some parameters fixed: to an int constant, or to another Numba type."""
        key = tuple(fixed.values())
        if key not in self.variants:
            overrides = {n: types.literal(v) if isinstance(v, int) else v for n, v in fixed.items()}
            signature = _signature(self.function, **overrides)
            compiled = _compile(self.function, signature, no_cpython_wrapper=True)
            address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
            self.variants.setdefault(key, (address, compiled))
        return self.variants[key][0]


@primitive(nothing)
def invoke(code: Code, address: Operand, *operands: Operand) -> None:
    """Call the Routine at `address`. Pass 0 for a parameter that is fixed to a constant."""
    widened = {types.Integer: types.int64, types.Float: types.float64}
    arg_types = [
        next((wide for kind, wide in widened.items() if isinstance(o.type, kind)), o.type)
        for o in operands
    ]
    convention = code.context.call_conv
    pointer_type = convention.get_function_type(types.none, arg_types).as_pointer()
    callee = code.builder.inttoptr(address.value, pointer_type)
    args = [code.cast(*pair) for pair in zip(operands, arg_types, strict=True)]
    result = cgutils.alloca_once(code.builder, cgutils.voidptr_t)
    error = cgutils.alloca_once(code.builder, callee.function_type.args[1].pointee)
    code.builder.call(callee, [result, error, *args])
