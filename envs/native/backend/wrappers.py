"""The code through which Python calls an entry, and the engine a policy.

Numba's own wrappers need its dispatcher and its runtime. These need only Python's C interface.
"""

import contextlib
import gc
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from envs.native.arguments import Kind
from envs.native.backend.kernels import translate
from envs.native.backend.linking import link
from envs.native.backend.unboxing import WORD, Unboxer, numba_type
from envs.native.cache import NoCompilerError, compile_listeners
from envs.native.loader import RAISE, MachineCode

_OBJECT = cgutils.voidptr_t


def compile_entry(function: Any, kinds: tuple[Kind, ...], name: str) -> MachineCode:
    """A `METH_FASTCALL` function, whose `self` is the tuple that `loader.load_entry` makes."""
    with _compiling() as context:
        body = translate(function, tuple(map(numba_type, kinds)), is_inlined=False)
        builder = _new_function(context, name, _OBJECT, [_OBJECT, _OBJECT, WORD])
        values = Unboxer(context, builder).arguments(kinds)
        status, result = body.call(context, builder, values)
        with cgutils.if_unlikely(builder, status.is_error):
            builder.ret(_raise(context, builder, status))
        python = context.get_python_api(builder)
        builder.ret(python.from_native_value(body.signature.return_type, result))
        return link(builder.module, body.modules)


def compile_callback(
    function: Any, table: np.dtype[Any], item: np.dtype[Any], name: str
) -> MachineCode:
    """A C function. It can only print an exception, which takes `NUMBA_BOUNDSCHECK` to cause."""
    arguments = numba.from_dtype(table), numba.types.CPointer(numba.from_dtype(item)), numba.int64
    with _compiling() as context:
        body = translate(function, arguments, is_inlined=True)
        builder = _new_function(context, name, WORD, list(map(context.get_value_type, arguments)))
        status, result = body.call(context, builder, builder.function.args)
        with cgutils.if_unlikely(builder, status.is_error):
            context.get_python_api(builder).err_write_unraisable(_raise(context, builder, status))
        builder.ret(context.cast(builder, result, body.signature.return_type, numba.int64))
        return link(builder.module, body.modules)


@contextlib.contextmanager
def _compiling() -> Iterator[Any]:
    """Yields Numba's context. Collecting garbage meanwhile would only cost time."""
    if numba.config.DISABLE_JIT:
        raise NoCompilerError(
            "NUMBA_DISABLE_JIT is set, but Gelt's games only run compiled. Unset it"
        )
    for listener in compile_listeners:
        listener()
    with global_compiler_lock, contextlib.ExitStack() as stack:
        if gc.isenabled():
            gc.disable()
            stack.callback(gc.enable)
        cpu_target.target_context.refresh()
        yield cpu_target.target_context.subtarget(enable_nrt=False)


def _new_function(context: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    function = ir.Function(context.create_module(name), ir.FunctionType(result, arguments), name)
    return ir.IRBuilder(function.append_basic_block())


def _raise(context: Any, builder: Any, status: Any) -> Any:
    """Emit the code that sets the exception behind a status. Its value is null."""
    python, details = context.get_python_api(builder), builder.load(status.excinfoptr)
    start, size = (builder.extract_value(details, index) for index in range(2))
    pickled = python.bytes_from_string_and_size(start, builder.sext(size, WORD))
    null = python.call_function_objargs(python.get_c_object(RAISE), [pickled])
    python.decref(pickled)
    return null
