"""Numba's part of the work: from a Python function to LLVM's text, by only the passes it needs.

Kernels hold no closure, comprehension, `with` or array expression, and nothing that must be freed.
"""

import copy
import functools
from typing import Any

from numba.core import compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from envs.native.backend.linking import Modules

_OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "forceinline": True,  # which the parts that Numba writes in Python inherit
}
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    untyped_passes.DeadBranchPrune,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    typed_passes.NativeLowering,
)


class Library:
    """Stands in for Numba's `CodeLibrary`, and only gathers what is put into it."""

    recorded_timings = None

    def __init__(self, function: Any, arguments: tuple[Any, ...]) -> None:
        self.made_for = function, arguments
        self.module: Any = None
        self.numbas: dict[Any, None] = {}
        """The libraries of Numba's own functions that it calls."""
        self.called: Modules = {}
        self._reload_init: set[Any] = set()

    def create_ir_module(self, name: str) -> Any:
        return cpu_target.target_context.create_module(name)

    def add_ir_module(self, module: Any) -> None:
        self.module = module

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:  # which allocates
            self.numbas[library] = None


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = PassManager("kernel")
        for each in _PASSES:
            pipeline.add_pass(each)
        pipeline.finalize()
        return [pipeline]


def lower(library: Library) -> Any:
    """Fill a library with its function. Returns Numba's description of that."""
    function, arguments = library.made_for
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, _OPTIONS)
    flags.no_compile = True
    contexts = _typing_context(), cpu_target.target_context
    return _Compiler(*contexts, library, arguments, None, flags, {}).compile_extra(function).fndesc


@functools.cache
def _typing_context() -> Any:
    """Numba's, but it remembers how it typed each call. Most are typed many times over."""
    context = copy.copy(cpu_target.typing_context)
    resolve = context.resolve_function_type

    @functools.cache
    def typed(function: Any, arguments: Any, named: Any) -> Any:
        return resolve(function, arguments, dict(named))

    def resolve_once(function: Any, arguments: Any, named: Any) -> Any:
        if isinstance(function, str):  # indexing by a constant, which is passed as itself
            return resolve(function, arguments, named)
        return typed(function, tuple(arguments), tuple(dict(named).items()))

    context.resolve_function_type = resolve_once
    return context
