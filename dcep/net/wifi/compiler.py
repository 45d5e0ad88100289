"""Lets the kernel be written as plain functions over annotated classes.

A record class describes the rows of a NumPy array, and a handle class names the arrays. Python owns
them all, so compiled code neither allocates nor counts references. It gets one pointer, to a directory
of each array's address and shape.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeVar, cast, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import from_dtype, njit, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_jitable,
    register_model,
    unbox,
)
from numpy.typing import NDArray

from dcep.core import units
from dcep.net.networks import base

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_WORD = ir.IntType(64)


class Table(Protocol[T]):
    """How compiled code sees a one-dimensional array."""

    size: int

    def __getitem__(self, index: int) -> T: ...
    def __setitem__(self, index: int, item: T) -> None: ...


class Grid(Protocol[T]):
    """How compiled code sees a two-dimensional array."""

    shape: tuple[int, int]

    def __getitem__(self, index: tuple[int, int]) -> T: ...
    def __setitem__(self, index: tuple[int, int], item: T) -> None: ...


_DIMENSIONS: dict[Any, int] = {Table: 1, Grid: 2}


@cache
def dtype_of(annotation: Any) -> np.dtype[Any]:
    """The storage of a scalar, a record class, or the items of a table or grid."""
    if get_origin(annotation) is Annotated:
        return cast(np.dtype[Any], np.dtype(get_args(annotation)[1]))
    if get_origin(annotation) in _DIMENSIONS:
        return dtype_of(get_args(annotation)[0])
    if annotation in (int, float, bool):
        return np.dtype({int: "i8", float: "f8", bool: "?"}[annotation])
    return np.dtype([(name, dtype_of(item)) for name, item in annotation.__annotations__.items()], align=True)


def directory(arrays: list[NDArray[Any]]) -> NDArray[np.int64]:
    """What a handle points to, given C-contiguous arrays in the order of its class."""
    return np.array([(array.ctypes.data, len(array), array.shape[-1]) for array in arrays], dtype=np.int64)


class _HandleType(types.Type):  # type: ignore[misc]
    def __init__(self, handle_class: type) -> None:
        self.members = {}
        for name, annotation in handle_class.__annotations__.items():
            item = from_dtype(dtype_of(annotation))
            dimensions = _DIMENSIONS.get(get_origin(annotation))
            self.members[name] = types.Array(item, dimensions, "C") if dimensions else item
        super().__init__(handle_class.__name__)


@register_model(_HandleType)
class _HandleModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, handle: _HandleType) -> None:
        super().__init__(manager, handle, _WORD.as_pointer())


@infer_getattr
class _HandleMembers(AttributeTemplate):  # type: ignore[misc]
    key = _HandleType

    def generic_resolve(self, handle: _HandleType, name: str) -> Any:
        return handle.members.get(name)


def _unbox_address(handle: _HandleType, address: Any, c: Any) -> Any:
    return NativeValue(c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer()))


def _load_member(context: Any, builder: Any, handle: _HandleType, pointer: Any, name: str) -> Any:
    member, row = handle.members[name], list(handle.members).index(name)
    address, *shape = words = [builder.load(builder.gep(pointer, [_WORD(3 * row + i)])) for i in range(3)]
    for word in words:  # the directory never changes during a call, so LLVM may keep it in registers
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
    if isinstance(member, types.Record):
        return builder.inttoptr(address, context.get_value_type(member))
    array = context.make_array(member)(context, builder)
    size = _WORD(context.get_abi_sizeof(context.get_data_type(member.dtype)))
    strides = [builder.mul(shape[1], size), size][-member.ndim :]
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=shape[: member.ndim], strides=strides, itemsize=size, meminfo=None
    )
    return array._getvalue()


unbox(_HandleType)(_unbox_address)
lower_getattr_generic(_HandleType)(_load_member)


def compiled(function: F) -> F:
    """Marks a function that only other compiled functions call. Numba fails on `:=` within a condition."""
    return cast(F, register_jitable(no_cpython_wrapper=True, **_OPTIONS)(function))


@cache
def source_digest() -> str:
    """Of every file whose code or constants are compiled in."""
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(base.__file__), Path(units.__file__)]
    return hashlib.blake2b(b"".join(path.read_bytes() for path in sources), digest_size=8).hexdigest()


def entry_point(function: Callable[..., T]) -> Callable[..., T]:
    """Compiles a function of a handle and integers. Python passes the directory's address for the handle."""
    handle, *integers = (kind for name, kind in function.__annotations__.items() if name != "return")
    # Numba names cache files after the function, and would miss an edit to any file but the function's own.
    function.__qualname__ = f"{function.__name__}_{source_digest()}"
    dispatcher = njit(cache=True, **_OPTIONS)(function)
    # Calling what `compile` returns skips the dispatch on argument types, most of a short call's cost.
    return cast(Callable[..., T], dispatcher.compile((_HandleType(handle), *[types.int64] * len(integers))))
