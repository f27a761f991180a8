"""Numba's compiler, less the work that kernels do not need. The very first fit waits for it."""

import gc
from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core import ir, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.ir_utils import build_definitions


class FixConstants(FunctionPass):
    """Turns fixed parameters into constants, so that Numba prunes the other variants' branches."""

    _name = "kentron_fix_constants"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        for assignment in blocks[min(blocks)].find_insts(ir.Assign):
            value = assignment.value
            if isinstance(value, ir.Arg) and isinstance(state.args[value.index], types.Literal):
                assignment.value = ir.Const(state.args[value.index].literal_value, value.loc)
        state.func_ir._definitions = build_definitions(blocks)
        return True


register_pass(mutates_CFG=False, analysis_only=False)(FixConstants)

# Kernels have no closures, generators, `with` blocks, exceptions or array expressions to rewrite.
PASSES = [
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    FixConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
]


class KernelLibrary(JITCodeLibrary):
    """Optimises once. Numba's two earlier rounds serve reference counts, which kernels lack."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_interleaving = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class HelperLibrary(KernelLibrary):
    """Makes no machine code, since a helper only ever runs inlined."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(CompilerBase):
    library_class = KernelLibrary

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = PassManager("nopython")
        for step in PASSES:
            pipeline.add_pass(step)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        """Collecting garbage would take a tenth of the time. Numba holds its global lock here."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class HelperCompiler(KernelCompiler):
    library_class = HelperLibrary

    def define_pipelines(self) -> list[Any]:
        self.state.flags.no_compile = True
        return super().define_pipelines()
