"""Emit the code that checks an entry's Python arguments, and takes out their values.

It reads objects as the macros of Python's and NumPy's C interfaces do, so their layouts are fixed.
"""

import itertools
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from envs.native.arguments import CONTIGUOUS, WRITEABLE, Kind

WORD = ir.IntType(64)
_INT, _POINTER = ir.IntType(32), cgutils.voidptr_t
_EQUAL = 2  # Py_EQ

# Fields, in words from the end of an object's header.
_TYPE = -1
_ARRAY_DATA, _DIMENSIONS, _SHAPE, _STRIDES, _, _ARRAY_DTYPE, _FLAGS = range(7)
_, _RECORD_DATA, _RECORD_DTYPE = range(3)
_TUPLE_LENGTH, _TUPLE_ITEMS = 0, (tuple.__basicsize__ - object.__basicsize__) // 8
_SCALAR = 0


def numba_type(kind: Kind) -> Any:
    if issubclass(kind.type, np.ndarray):
        layout, is_fixed = "C" if kind.flags & CONTIGUOUS else "A", not kind.flags & WRITEABLE
        return types.Array(numba.from_dtype(kind.dtype), kind.dimensions, layout, is_fixed)
    if issubclass(kind.type, tuple):
        return types.BaseTuple.from_types(list(map(numba_type, kind.items)), kind.type)
    if kind.dtype is not None:
        return numba.from_dtype(kind.dtype)
    is_integer = issubclass(kind.type, int) and kind.type is not bool
    return types.int64 if is_integer else numba.from_dtype(np.dtype(kind.type))


class Unboxer:
    def __init__(self, context: Any, builder: Any) -> None:
        self._context, self._builder = context, builder
        self._python = context.get_python_api(builder)
        self._expected, self._given, self._count = builder.function.args
        self._places = itertools.count(_TUPLE_ITEMS)
        self._mismatch = builder.append_basic_block()
        otherwise = self._next_expected()
        with builder.goto_block(self._mismatch):
            arguments = otherwise, self._given, self._count, _POINTER(None)
            builder.ret(self._call("PyObject_Vectorcall", _POINTER, *arguments))

    def arguments(self, kinds: tuple[Kind, ...]) -> list[Any]:
        """The values. Where an argument is of another kind, the code passes the call on."""
        self._require(self._count, WORD(len(kinds)))
        given = (self._load(self._given, 8 * index, _POINTER) for index in range(len(kinds)))
        return list(map(self._unbox, given, kinds))

    def _unbox(self, value: Any, kind: Kind) -> Any:
        context, builder, wanted = self._context, self._builder, numba_type(kind)
        self._require(self._field(value, _TYPE), self._next_expected())
        if isinstance(wanted, types.Array):
            return self._array(value, kind, wanted)
        if isinstance(wanted, types.BaseTuple):
            self._require(self._field(value, _TUPLE_LENGTH, WORD), WORD(len(kind.items)))
            items = (self._field(value, _TUPLE_ITEMS + at) for at in range(len(kind.items)))
            return context.make_tuple(builder, wanted, list(map(self._unbox, items, kind.items)))
        if isinstance(wanted, types.Record):
            self._require_dtype(self._field(value, _RECORD_DTYPE))
            return self._field(value, _RECORD_DATA, context.get_value_type(wanted))
        if issubclass(kind.type, int):
            number = self._call("PyLong_AsLongLong", WORD, value)
            may_overflow = builder.icmp_signed("==", number, WORD(-1))
            with builder.if_then(may_overflow), builder.if_then(self._python.c_api_error()):
                builder.ret(_POINTER(None))
            return builder.trunc(number, context.get_value_type(wanted))
        stored = self._field(value, _SCALAR, context.get_data_type(wanted))
        return context.data_model_manager[wanted].from_data(builder, stored)

    def _array(self, value: Any, kind: Kind, wanted: Any) -> Any:
        builder, array = (
            self._builder,
            self._context.make_array(wanted)(self._context, self._builder),
        )
        self._require(self._field(value, _DIMENSIONS, _INT), _INT(kind.dimensions))
        flags = builder.and_(self._field(value, _FLAGS, _INT), _INT(CONTIGUOUS | WRITEABLE))
        self._require(flags, _INT(kind.flags))
        self._require_dtype(self._field(value, _ARRAY_DTYPE))
        shape, strides = (
            [self._load(numbers, 8 * axis, WORD) for axis in range(kind.dimensions)]
            for numbers in (self._field(value, _SHAPE), self._field(value, _STRIDES))
        )
        first = self._field(value, _ARRAY_DATA, array.data.type)
        populate_array(array, first, shape, strides, np.dtype(kind.dtype).itemsize, None)
        return array._getvalue()

    def _require_dtype(self, dtype: Any) -> None:
        """Two structured dtypes are slow to compare, but each remembers its hash."""
        pair = dtype, self._next_expected()
        with cgutils.if_unlikely(self._builder, self._builder.icmp_unsigned("!=", *pair)):
            self._require(*(self._call("PyObject_Hash", WORD, each) for each in pair))
            self._require(
                self._call("PyObject_RichCompareBool", _INT, *pair, _INT(_EQUAL)), _INT(1)
            )

    def _require(self, found: Any, expected: Any) -> None:
        builder, onward = self._builder, self._builder.append_basic_block()
        builder.cbranch(builder.icmp_unsigned("==", found, expected), onward, self._mismatch)
        builder.position_at_end(onward)

    def _next_expected(self) -> Any:
        return self._field(self._expected, next(self._places))

    def _field(self, value: Any, word: int, kind: Any = _POINTER) -> Any:
        return self._load(value, object.__basicsize__ + 8 * word, kind)

    def _load(self, pointer: Any, offset: int, kind: Any) -> Any:
        place = self._builder.gep(pointer, [WORD(offset)])
        return self._builder.load(self._builder.bitcast(place, kind.as_pointer()))

    def _call(self, name: str, result: Any, *values: Any) -> Any:
        shape = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self._builder.module, shape, name)
        return self._builder.call(function, values)
