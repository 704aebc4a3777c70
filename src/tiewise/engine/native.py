"""Structures that Python builds and compiled code reads, and the few machine operations that we need.

Compiled code sees a `Struct` as one pointer, and its arrays as flat pointers. So a call between kernels
counts no references and copies nothing, which would cost more than a whole step of the sampler.
"""

import inspect
from collections.abc import Callable
from functools import reduce
from typing import Annotated, Any, ClassVar, Self, get_args

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

from tiewise.arrays import Array
from tiewise.compiling import intrinsic

Int32s = Annotated[Array, "int32"]
Int64s = Annotated[Array, "int64"]
Float64s = Annotated[Array, "float64"]

_CACHE_LINES = 128
"""Bytes that a processor fetches together."""


def private_copy(array: Array, rows: int | None = None) -> Array:
    """A copy with empty memory on both sides. Threads that write close together slow each other down.

    Beyond its first `rows` it is left unwritten.
    """
    margin = _CACHE_LINES // array.itemsize
    copy = np.empty(array.size + 2 * margin, array.dtype)[margin:-margin].reshape(array.shape)
    copy[:rows] = array[:rows]
    return copy


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(name)


def _field_type(annotation: Any) -> Any:
    if annotation in (int, float):
        return types.int64 if annotation is int else types.float64
    if get_args(annotation):
        return types.CPointer(getattr(types, get_args(annotation)[1]))
    return annotation.numba_type


def _accessor(name: str, slot: int, kind: Any) -> property:
    """For a field whose kind is int, float, an array's dtype or a Struct."""

    def set_int(struct: Any, value: Any) -> None:
        struct._ints[slot] = int(value)

    def set_float(struct: Any, value: Any) -> None:
        struct._floats[slot] = float(value)

    def set_pointer(struct: Any, value: Any) -> None:
        if isinstance(kind, str):
            value = np.ascontiguousarray(value, kind)
        struct._owned[name] = value
        struct._ints[slot] = value.ctypes.data if isinstance(kind, str) else value.address

    if kind is int:
        return property(lambda struct: struct._ints[slot], set_int)
    if kind is float:
        return property(lambda struct: struct._floats[slot], set_float)
    return property(lambda struct: struct._owned[name], set_pointer)


class Struct:
    """Annotate a subclass's fields as int, float, one of the array types above, or another Struct."""

    numba_type: ClassVar[Any]
    _size: ClassVar[int]
    address: int
    _words: Array
    _owned: dict[str, Any]

    def __init_subclass__(cls) -> None:
        annotations = inspect.get_annotations(cls)
        cls._size = len(annotations)
        for slot, (name, kind) in enumerate(annotations.items()):
            setattr(cls, name, _accessor(name, slot, get_args(kind)[1] if get_args(kind) else kind))
        cls.numba_type = StructType(
            cls.__name__, {name: _field_type(kind) for name, kind in annotations.items()}
        )

    def __init__(self, **fields: Any) -> None:
        words = private_copy(np.zeros(self._size, np.int64))
        views = {"_ints": words.data, "_floats": words.view(np.float64).data}
        vars(self).update(views, _words=words, _owned={}, address=words.ctypes.data)
        for name, value in fields.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        """A misspelt field is an error."""
        getattr(type(self), name).fset(self, value)

    def keep_alive(self, others: object) -> None:
        """Hold on to structures that this one, and each copy of it, knows only by address."""
        self._owned["by address"] = others

    def sharing(self, **changes: Any) -> Self:
        """A copy that shares every array, except those given."""
        twin = type(self)()
        twin._words[:] = self._words
        twin._owned.update(self._owned)
        for name, value in changes.items():
            setattr(twin, name, value)
        return twin


extending.register_model(StructType)(extending.models.OpaqueModel)
extending.typeof_impl.register(Struct)(lambda struct, _: struct.numba_type)


def _unbox(kind: StructType, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(struct, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(pointer)


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> Any:
        return kind.fields.get(name)


def _field(context: Any, builder: Any, kind: StructType, struct: Any, name: str) -> Any:
    place = builder.gep(struct, [ir.IntType(64)(8 * list(kind.fields).index(name))])
    return builder.bitcast(place, context.get_value_type(kind.fields[name]).as_pointer())


def _get(context: Any, builder: Any, kind: StructType, struct: Any, name: str) -> Any:
    return builder.load(_field(context, builder, kind, struct, name))


def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    kind, given = signature.args
    value = context.cast(builder, values[1], given, kind.fields[name])
    builder.store(value, _field(context, builder, kind, values[0], name))


extending.unbox(StructType)(_unbox)
extending.infer_getattr(_Fields)
extending.lower_getattr_generic(StructType)(_get)
extending.lower_setattr_generic(StructType)(_set)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest bit of a word that is not 0."""
    known_not_zero = ir.IntType(1)(1)
    return types.int64(types.int64), lambda c, builder, s, values: builder.cttz(values[0], known_not_zero)


LANES = 8
"""The stored int32s that common processors compare in one or two instructions."""


_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(_INT32, LANES)


def _lanes(builder: Any, array: Any) -> Any:
    return builder.load(builder.bitcast(array, _VECTOR.as_pointer()), align=4)


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), builder.trunc(number, _INT32), _INT32(0))
    return builder.shuffle_vector(first, first, _VECTOR(None))


def _as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), ir.IntType(64))


@intrinsic
def equal_lanes(_: Any, array: Any, value: Any) -> Any:
    """A bit for each of an array's first `LANES` int32s that equals the value. All of those must exist."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        entries, wanted = _lanes(builder, values[0]), _repeated(builder, values[1])
        return _as_bits(builder, builder.icmp_signed("==", entries, wanted))

    return types.int64(array, types.int64), generate


@intrinsic
def common_lanes(_: Any, array: Any, others: Any, count: Any) -> Any:
    """As `equal_lanes`, for any of the first `count` of the others, or else for -1."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counted = builder.icmp_signed("<", _VECTOR([*range(LANES)]), _repeated(builder, values[2]))
        wanted = builder.select(counted, _lanes(builder, values[1]), _VECTOR([-1] * LANES))
        entries = _lanes(builder, values[0])
        # Each lane meets each other once.
        turns = (_VECTOR([lane ^ turn for lane in range(LANES)]) for turn in range(LANES))
        equal = (
            builder.icmp_signed("==", entries, builder.shuffle_vector(wanted, wanted, turn)) for turn in turns
        )
        return _as_bits(builder, reduce(builder.or_, equal))

    return types.int64(array, others, types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Have the processor bring `array[index]` into its cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = builder.bitcast(builder.gep(values[0], [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [place.type, _INT32, _INT32, _INT32])
        for_reading, to_keep, as_data = _INT32(0), _INT32(3), _INT32(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, for_reading, to_keep, as_data])

    return types.void(array, types.int64), generate


def _starting_at(_: Any, array: Any, index: Any) -> Any:
    return array(array, types.int64), lambda context, builder, s, values: builder.gep(values[0], [values[1]])


starting_at: Callable[..., Any] = intrinsic(_starting_at)
"""`array[index:]`, for an array of a Struct."""


@intrinsic
def call(_: Any, address: Any, arguments: Any) -> Any:
    """Call the function that was compiled at an address, with a tuple of exactly its argument types."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        passed = [builder.extract_value(values[1], k) for k in range(len(arguments))]
        function = ir.FunctionType(ir.VoidType(), [value.type for value in passed])
        builder.call(builder.inttoptr(values[0], function.as_pointer()), passed)

    return types.void(types.int64, arguments), generate


@intrinsic
def wide(_: Any, number: Any) -> Any:
    """A stored int32 as the int64 that every kernel takes, so that none compiles twice."""
    return types.int64(types.int64), lambda context, builder, signature, values: values[0]
