"""Translate a kernel to LLVM's bitcode, which the cache keeps for all of its callers.

Numba by itself would also optimise each kernel with all that it calls, and make machine code of it,
only to do both again in each caller. Here that is left to `linking`, once for a whole entry.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import binding as llvm
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import infer_global, make_intrinsic_template

from envs.native.backend import vector_type  # noqa: F401  It registers its operators.
from envs.native.backend.linking import Modules, simplify
from envs.native.backend.lowering import Library, lower
from envs.native.cache import cached, code_name
from envs.native.deferred import unregistered


class Translated(NamedTuple):
    name: str
    signature: Any
    modules: Modules
    """Its own, and those of all that it calls."""

    def call(self, context: Any, builder: Any, values: Any) -> Any:
        """Emit a call. Returns its status and its result."""
        kinds = self.signature.return_type, self.signature.args
        shape = context.call_conv.get_function_type(*kinds)
        callee = cgutils.get_or_insert_function(builder.module, shape, self.name)
        return context.call_conv.call_function(builder, callee, *kinds, values)


@functools.cache
def translate(function: Any, arguments: tuple[Any, ...], *, is_inlined: bool) -> Translated:
    name = code_name(function, is_inlined, *map(str, arguments))
    return cached(name, lambda: _translate(function, arguments, name, is_inlined))


def _translate(
    function: Any, arguments: tuple[Any, ...], name: str, is_inlined: bool
) -> Translated:
    _register_marked()
    made = lower(library := Library(function, arguments))
    if not is_inlined:
        library.module.get_global(made.mangled_name).attributes.discard("alwaysinline")
    module = llvm.parse_assembly(str(library.module).replace(made.mangled_name, name))
    for each in library.numbas:
        module.link_in(each._get_module_for_linking(), preserve=True)
    modules = library.called | {name: simplify(module, name)}
    return Translated(name, made.restype(*arguments), modules)


def _register_marked() -> None:
    """To Numba, each is an intrinsic: a function that gives a signature and emits code."""
    while unregistered:
        role, function = unregistered.pop()
        is_intrinsic = role == "intrinsic"
        define = function if is_intrinsic else _as_intrinsic(function, role == "kernel")
        template = make_intrinsic_template(
            function, define, function.__name__, prefer_literal=is_intrinsic
        )
        infer_global(function, types.Function(template))


def _as_intrinsic(marked: Any, is_inlined: bool) -> Callable[..., Any]:
    function = inspect.unwrap(marked)
    own = inspect.signature(function)

    def define(typing: Any, *positional: Any, **named: Any) -> Any:
        arguments, caller = own.bind(*positional, **named).args, typing.callstack[0]
        if (caller.func_id.func, caller.args) == (function, arguments):
            return types.none(*arguments), emit
        return translate(function, arguments, is_inlined=is_inlined).signature, emit

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        library, arguments = context.active_code_library, signature.args
        if library.made_for == (function, arguments):
            callee = Translated(builder.function.name, signature, {})
        else:
            callee = translate(function, arguments, is_inlined=is_inlined)
        library.called |= callee.modules
        status, result = callee.call(context, builder, values)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return result

    context = inspect.Parameter("_context", inspect.Parameter.POSITIONAL_ONLY)
    vars(define)["__signature__"] = own.replace(parameters=[context, *own.parameters.values()])
    return define
