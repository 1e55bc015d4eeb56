"""Numba's compiler, less the work that our kernels have no use for."""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from neuro.compiled.collector import no_collection


class _Kernel(JITCodeLibrary):
    """Optimised once, with its callees linked in. Lanes need no vectoriser, and gain nothing from a higher level."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration:
                function.attributes.alignstack = 64  # or most vectors that are spilled straddle two cache lines
                function.attributes.add("nounwind")  # llvmlite writes the alignment only beside another attribute
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager(loop_vectorize=False, opt=1)
        passes.run(self._final_module, builder)


class _Callee(_Kernel):
    """Numba would optimise each callee and make machine code of it, and then do both again in each of its callers."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """Once it is final, Numba asks only to set a variable in the machine code, of which there is none."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class KernelCompiler(Compiler):
    library: type[_Kernel] = _Kernel

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with no_collection():
            return super().compile_extra(function)


class CalleeCompiler(KernelCompiler):
    library = _Callee
