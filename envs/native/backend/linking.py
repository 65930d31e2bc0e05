"""LLVM's part of the work: join an entry's kernels, optimise them, and make machine code."""

from typing import Any, TypeAlias

from llvmlite import binding as llvm
from numba import config
from numba.core.registry import cpu_target

from envs.native.loader import MachineCode

Modules: TypeAlias = dict[str, bytes]
"""Bitcode, by the name of the one function that it exports."""


def simplify(module: Any, name: str) -> bytes:
    """The bitcode of the function `name`, cut to a fraction of the size that Numba gave it."""
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name != name:
            each.linkage = "internal"
    passes = _pass_builder()
    passes.getFunctionPassManager().run(module.get_function(name), passes)
    return bytes(module.as_bitcode())


def link(wrapper: Any, modules: Modules) -> MachineCode:
    """Of the functions, only those in `wrapper` can be found from outside."""
    module = llvm.parse_assembly(str(wrapper))
    for bitcode in modules.values():
        module.link_in(llvm.parse_bitcode(bitcode))
    for name in modules:
        module.get_function(name).linkage = "internal"
    module.verify()
    passes = _pass_builder()
    passes.getModulePassManager().run(module, passes)
    needed = (each.name for each in module.functions if each.is_declaration)
    symbols = [name for name in needed if not name.startswith("llvm.")]
    return MachineCode(_machine().emit_object(module), symbols)


def _machine() -> Any:
    return cpu_target.target_context.codegen()._tm


def _pass_builder() -> Any:
    tuning = llvm.create_pipeline_tuning_options(speed_level=int(config.OPT))
    tuning.loop_vectorization = bool(config.LOOP_VECTORIZE)
    tuning.slp_vectorization = bool(config.SLP_VECTORIZE)
    return llvm.create_pass_builder(_machine(), tuning)
