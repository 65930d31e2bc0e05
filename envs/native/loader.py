"""Load machine code into this process, with LLVM's linker and without Numba."""

import ctypes
import functools
import importlib
import pickle
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn

from envs.native.arguments import Kind
from envs.native.deferred import DeferredModule

RAISE = "gelt_raise"
"""The symbol of the Python function to which compiled code passes an exception, pickled."""
_FAST_CALL = 0x80  # METH_FASTCALL
_llvm = DeferredModule("llvmlite.binding")
_addresses: dict[str, int] = {}


class MachineCode(NamedTuple):
    object_file: bytes
    symbols: list[str]
    """Those that it needs from this process."""


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.POINTER(_MethodDefinition), ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


def load(name: str, code: MachineCode) -> int:
    """The address of the function `name` in the code. It lasts as long as the process."""
    if name not in _addresses:
        linker = _linker()
        if not all(map(_llvm.address_of_symbol, code.symbols)):  # one of Numba's C helpers
            importlib.import_module("numba.core.registry").cpu_target.target_context.refresh()
        linker.add_object_file(_llvm.ObjectFileRef.from_data(code.object_file))
        linker.finalize_object()
        _addresses[name] = linker.get_function_address(name)
    return _addresses[name]


def load_entry(
    name: str, code: MachineCode, kinds: Iterable[Kind], otherwise: Callable[..., Any]
) -> Callable[..., Any]:
    """A built-in function, which passes arguments of other kinds on to `otherwise`."""
    expected = (otherwise, *(each for kind in kinds for each in kind.objects()))
    definition = _MethodDefinition(name.encode(), load(name, code), _FAST_CALL, None)
    # Never freed: the function only points to it, and reads it even while Python shuts down.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(definition))
    made: Callable[..., Any] = _new_function(definition, expected, None)
    return made


@functools.cache
def _linker() -> Any:
    _llvm.initialize_native_target()
    _llvm.initialize_native_asmprinter()
    _llvm.add_symbol(RAISE, id(_raise))
    _llvm.add_symbol("_Py_NoneStruct", id(None))
    machine = _llvm.Target.from_triple(_llvm.get_process_triple()).create_target_machine(jit=True)
    return _llvm.create_mcjit_compiler(_llvm.parse_assembly(""), machine)


def _raise(pickled: bytes) -> NoReturn:
    kind, arguments, _ = pickle.loads(pickled)
    raise kind(*arguments or ())
