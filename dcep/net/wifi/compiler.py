"""Lets the kernel be written as plain functions over annotated classes.

A record class describes the rows of a NumPy array, and a handle class names the arrays. Python owns
them all, so compiled code neither allocates nor counts references. It gets one pointer, to the handle:
a record of each array's address and shape, and of the records that there is only one of.
"""

import inspect
import struct
from collections.abc import Callable, Mapping
from functools import cache, singledispatch
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Protocol,
    TypeVar,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from dcep.core import units
from dcep.core.compiling import entry, inner
from dcep.net import network
from dcep.net.wifi.pointers import HandleType

if TYPE_CHECKING:
    from functools import _SingleDispatchCallable

Array = NDArray[Any]
Shapes = dict[str, int | tuple[int, int]]  # by table
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

MAX_TABLE_BYTES = 2_000_000_000  # to which one may grow

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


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
    fields = [(name, dtype_of(item)) for name, item in annotation.__annotations__.items()]
    return np.dtype(fields, align=True, metadata={"name": f"{annotation.__module__}.{annotation.__name__}"})


@cache
def members(handle_class: type) -> dict[str, Any]:
    """The annotations of a handle class, with those that it inherits."""
    return get_type_hints(handle_class, include_extras=True)


@cache
def _handle_type(handle_class: type) -> HandleType:
    kinds = members(handle_class).items()
    return HandleType(
        handle_class, {name: (dtype_of(kind), _DIMENSIONS.get(get_origin(kind), 0)) for name, kind in kinds}
    )


class Tables:
    """The arrays that a handle class names. `address` is the handle, and stays the same as they grow."""

    def __init__(self, handle_class: type, shapes: Shapes) -> None:
        handle = _handle_type(handle_class)
        self._bytes, self._offsets = bytearray(handle.storage.itemsize), handle.offsets
        record = np.frombuffer(self._bytes, handle.storage)
        self._arrays = {name: record[name] for name in handle.members if name not in handle.tables}
        for name, table in handle.tables.items():
            self.put(name, np.zeros(shapes[name], table.storage))
        self.address: int = record.ctypes.data

    def put(self, name: str, table: Array) -> None:
        self._arrays[name] = table
        struct.pack_into(
            "3q", self._bytes, self._offsets[name], table.ctypes.data, len(table), table.shape[-1]
        )

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def read(self, record: str) -> dict[str, Any]:
        return dict(zip(self[record].dtype.names or (), self[record].item(), strict=True))

    def write(self, record: str, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self[record][name] = value

    def double(self, name: str, axis: int = 0) -> None:
        """By repeating it, which leaves every item of a ring where its index finds it."""
        if self[name].nbytes > MAX_TABLE_BYTES // 2:
            raise MemoryError(name)
        raw = self[name].view(np.uint8)  # NumPy copies records field by field, which is slow
        self.put(name, np.concatenate([raw, raw], axis=axis).view(self[name].dtype))

    def free(self, pool: str, head: Array, first: int = 0) -> None:
        """Puts the rows from `first` on before a list of free ones, which `next` links."""
        following = self[pool]["next"]
        following[first:] = np.arange(first, len(following)) + 1
        following[-1], head[0] = head[0], first

    def double_pool(self, pool: str, head: Array) -> None:
        self.double(pool)
        self.free(pool, head, len(self[pool]) // 2)


def compiled(function: F) -> F:
    """Marks a function that only other compiled functions call. Numba fails on `:=` within a condition."""
    return inner(function, **_OPTIONS)


def hook(default: Callable[..., T]) -> "_SingleDispatchCallable[T]":
    """As `compiled`, with `singledispatch` on the handle's class. The choice is made when compiling."""
    generic = singledispatch(default)
    overload(generic, jit_options=_OPTIONS, strict=False)(
        lambda *arguments: generic.dispatch(arguments[0].handle_class)
    )
    return generic


def sources(handle_class: type) -> list[Path]:
    """Every file whose code or constants are compiled in: those here, and those beside the class."""
    folders = Path(__file__).parent, Path(inspect.getfile(handle_class)).parent
    beside = [path for folder in folders for path in sorted(folder.glob("*.py"))]
    return [*beside, Path(network.__file__), Path(units.__file__)]


@cache
def entry_point(function: Callable[..., Any], handle_class: type) -> Callable[..., Any]:
    """Compiles a function of a handle and integers. Python passes `Tables.address` for the handle."""
    integers = [types.int64] * (function.__code__.co_argcount - 1)
    what = f"the radio with {handle_class.__name__.removesuffix('State').upper()}"
    dispatcher: Any = entry(what, sources(handle_class), **_OPTIONS)(function)
    # Calling what `compile` returns skips the dispatch on argument types, most of a short call's cost.
    return cast(Callable[..., Any], dispatcher.compile((_handle_type(handle_class), *integers)))
