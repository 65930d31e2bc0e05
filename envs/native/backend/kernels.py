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
from numba.core import cgutils, compiler
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typing.templates import infer_global, make_intrinsic_template

from envs.native.backend import vector_type  # noqa: F401  It registers its operators.
from envs.native.backend.linking import Modules, simplify
from envs.native.cache import cached, code_name
from envs.native.deferred import unregistered

_OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "forceinline": True,  # which the parts that Numba writes in Python inherit
}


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


class _Library:
    """Stands in for Numba's `CodeLibrary`, and only gathers what is put into it."""

    recorded_timings = None

    def __init__(self, function: Any, arguments: tuple[Any, ...]) -> None:
        self.made_for = function, arguments
        self.own: list[Any] = []
        self.numbas: dict[Any, None] = {}
        self.called: Modules = {}
        self._reload_init: set[Any] = set()

    def create_ir_module(self, name: str) -> Any:
        return cpu_target.target_context.create_module(name)

    def add_ir_module(self, module: Any) -> None:
        self.own.append(module)

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:  # which allocates
            self.numbas[library] = None


def _translate(
    function: Any, arguments: tuple[Any, ...], name: str, is_inlined: bool
) -> Translated:
    _register_marked()
    flags, library = compiler.Flags(), _Library(function, arguments)
    cpu_target.options.parse_as_flags(flags, _OPTIONS)
    flags.no_compile = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    made = compiler.compile_extra(*contexts, function, arguments, None, flags, {}, library)
    (text,) = library.own
    if not is_inlined:
        text.get_global(made.fndesc.mangled_name).attributes.discard("alwaysinline")
    module = llvm.parse_assembly(str(text).replace(made.fndesc.mangled_name, name))
    for each in library.numbas:
        module.link_in(each._get_module_for_linking(), preserve=True)
    return Translated(name, made.signature, library.called | {name: simplify(module, name)})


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
