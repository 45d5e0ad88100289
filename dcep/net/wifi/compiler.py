"""Lets the kernel be written as plain functions over annotated classes.

A record class describes the rows of a NumPy array, and a handle class names the arrays. Python owns
them all, so compiled code neither allocates nor counts references. It gets one pointer, to a directory
of each array's address and shape.
"""

import inspect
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
from llvmlite import ir
from numba import from_dtype, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    overload,
    register_model,
    unbox,
)
from numpy.typing import NDArray

from dcep.core import units
from dcep.core.compiling import entry, inner
from dcep.net import network

if TYPE_CHECKING:
    from functools import _SingleDispatchCallable

Array = NDArray[Any]
Shapes = dict[str, int | tuple[int, int]]  # by table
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


@cache
def members(handle_class: type) -> dict[str, Any]:
    """The annotations of a handle class, with those that it inherits."""
    return get_type_hints(handle_class, include_extras=True)


def _location(array: Array) -> tuple[int, int, int]:
    return array.ctypes.data, len(array), array.shape[-1]


class Tables:
    """The arrays that a handle class names. `address` is the handle, and stays the same as they grow."""

    def __init__(self, handle_class: type, shapes: Shapes) -> None:
        self._arrays = {
            name: np.zeros(shapes[name] if get_origin(kind) in _DIMENSIONS else 1, dtype_of(kind))
            for name, kind in members(handle_class).items()
        }
        self._directory = np.array(list(map(_location, self._arrays.values())), np.int64)
        self.address: int = self._directory.ctypes.data

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def read(self, record: str) -> dict[str, Any]:
        return dict(zip(self[record].dtype.names or (), self[record].item(), strict=True))

    def write(self, record: str, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self[record][name] = value

    def double(self, name: str, axis: int = 0) -> None:
        """By repeating it, which leaves every item of a ring where its index finds it."""
        raw = self[name].view(np.uint8)  # NumPy copies records field by field, which is slow
        self._arrays[name] = np.concatenate([raw, raw], axis=axis).view(self[name].dtype)
        self._directory[list(self._arrays).index(name)] = _location(self[name])

    def free(self, pool: str, head: Array, first: int = 0) -> None:
        """Puts the rows from `first` on before a list of free ones, which `next` links."""
        following = self[pool]["next"]
        following[first:] = np.arange(first, len(following)) + 1
        following[-1], head[0] = head[0], first

    def double_pool(self, pool: str, head: Array) -> None:
        self.double(pool)
        self.free(pool, head, len(self[pool]) // 2)


class _HandleType(types.Type):  # type: ignore[misc]
    def __init__(self, handle_class: type) -> None:
        self.handle_class, self.members = handle_class, {}
        for name, annotation in members(handle_class).items():
            item = from_dtype(dtype_of(annotation))
            dimensions = _DIMENSIONS.get(get_origin(annotation))
            self.members[name] = types.Array(item, dimensions, "C") if dimensions else item
        super().__init__(f"{handle_class.__module__}.{handle_class.__name__}")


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
    return cast(Callable[..., Any], dispatcher.compile((_HandleType(handle_class), *integers)))
