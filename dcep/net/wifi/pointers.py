"""Numba's types for a handle, its tables and their records. Each is a bare pointer.

Numba's own arrays and records would do, but they test every index for a sign, and they let LLVM think that
any store may change any field, so that it loads each anew. Here a field can alias only itself.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

Storage = np.dtype[Any]
_LOCATION = np.dtype([("address", "i8"), ("rows", "i8"), ("columns", "i8")])  # of a table, in its handle

_WORD, _POINTER = ir.IntType(64), ir.IntType(8).as_pointer()


class _Pointer(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, storage: Storage) -> None:
        self.storage = storage
        super().__init__(name)


class RecordType(_Pointer):
    def __init__(self, name: str, storage: Storage) -> None:
        super().__init__(name, storage)
        self.members = {field: _type_of(storage[field]) for field in storage.names or ()}
        self.offsets = {field: place[1] for field, place in (storage.fields or {}).items()}


class HandleType(RecordType):
    """`members` has the items of each, and its dimensions: 0 for a single record, which it holds itself."""

    def __init__(self, handle_class: type, members: dict[str, tuple[Storage, int]]) -> None:
        name, self.handle_class = f"{handle_class.__module__}.{handle_class.__name__}", handle_class
        self.tables = {field: _TableType(f"{name}.{field}", *of) for field, of in members.items() if of[1]}
        fields = [(field, _LOCATION if dimensions else item) for field, (item, dimensions) in members.items()]
        super().__init__(name, np.dtype(fields, align=True))
        self.members |= self.tables


class _TableType(_Pointer):
    def __init__(self, name: str, storage: Storage, dimensions: int) -> None:
        super().__init__(name, storage)
        self.item = _type_of(storage)
        self.index = types.int64 if dimensions == 1 else types.UniTuple(types.int64, 2)
        self.members = {"size" if dimensions == 1 else "shape": self.index}


def _type_of(storage: Storage) -> Any:
    """Integers are all computed with as int64, but for 64 bits without a sign."""
    if storage.names:
        return RecordType(storage.metadata["name"] if storage.metadata else "_".join(storage.names), storage)
    return types.int64 if storage.kind in "iu" and storage != np.uint64 else from_dtype(storage)


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, pointer: _Pointer) -> None:
        super().__init__(manager, pointer, _POINTER)


@infer_getattr
class _Members(AttributeTemplate):  # type: ignore[misc]
    key = _Pointer

    def generic_resolve(self, owner: RecordType | _TableType, name: str) -> Any:
        return owner.members.get(name)


@infer_global(operator.getitem)
@infer_global(operator.setitem)
class _Items(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: tuple[Any, ...], _: object) -> Any:
        table, _, *stored = arguments
        if not isinstance(table, _TableType):
            return None
        return types.none(table, table.index, table.item) if stored else table.item(table, table.index)


def _aliasing_only(access: Any, name: str) -> Any:
    add = access.module.add_metadata
    kind = add([name, add(["dcep"]), _WORD(0)])
    access.set_metadata("tbaa", add([kind, kind, _WORD(0)]))
    return access


def _load(context: Any, builder: Any, address: Any, storage: Storage, member: Any, name: str) -> Any:
    if isinstance(member, _Pointer):
        return address
    model = context.data_model_manager[stored := from_dtype(storage)]
    data = builder.load(builder.bitcast(address, model.get_data_type().as_pointer()), align=1)
    if stored == types.boolean:
        data.set_metadata("range", builder.module.add_metadata([data.type(0), data.type(2)]))
    return context.cast(builder, model.from_data(builder, _aliasing_only(data, name)), stored, member)


def _store(
    context: Any, builder: Any, address: Any, storage: Storage, value: Any, of: Any, name: str
) -> None:
    if storage.names:
        cgutils.raw_memmove(builder, address, value, _WORD(1), storage.itemsize)
        return
    model = context.data_model_manager[stored := from_dtype(storage)]
    data = model.as_data(builder, context.cast(builder, value, of, stored))
    _aliasing_only(builder.store(data, builder.bitcast(address, data.type.as_pointer()), align=1), name)


def _field(builder: Any, record: RecordType, pointer: Any, name: str) -> tuple[Any, Storage]:
    return builder.gep(pointer, [_WORD(record.offsets[name])], inbounds=True), record.storage[name]


def _location(builder: Any, table: Any) -> list[Any]:
    words = builder.bitcast(table, _WORD.as_pointer())
    address = builder.load(builder.bitcast(table, _POINTER.as_pointer()))
    location = [address, *(builder.load(builder.gep(words, [_WORD(i)], inbounds=True)) for i in (1, 2))]
    for word in location:  # no table moves during a call
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return location


def _item(context: Any, builder: Any, table: _TableType, pointer: Any, index: Any) -> tuple[Any, Storage]:
    address, *shape = _location(builder, pointer)
    indices = [index] if table.index == types.int64 else cgutils.unpack_tuple(builder, index)
    for each, size in zip(indices, shape, strict=False) if context.enable_boundscheck else ():
        cgutils.do_boundscheck(context, builder, each, size)
    place = builder.add(builder.mul(indices[0], shape[1]), indices[1]) if indices[1:] else index
    offset = builder.mul(place, _WORD(table.storage.itemsize), flags=["nsw"])
    return builder.gep(address, [offset], inbounds=True), table.storage


def _get_field(context: Any, builder: Any, record: RecordType, pointer: Any, name: str) -> Any:
    field = _field(builder, record, pointer, name)
    return _load(context, builder, *field, record.members[name], f"{record}.{name}")


def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (record, of), (pointer, value) = signature.args, arguments
    _store(context, builder, *_field(builder, record, pointer, name), value, of, f"{record}.{name}")


def _get_extent(context: Any, builder: Any, table: _TableType, pointer: Any, name: str) -> Any:
    _, *shape = _location(builder, pointer)
    return shape[0] if name == "size" else context.make_tuple(builder, table.index, shape)


def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = signature.args[0]
    return _load(context, builder, *_item(context, builder, table, *arguments), table.item, table.name)


def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table, (pointer, index, value) = signature.args[0], arguments
    _store(context, builder, *_item(context, builder, table, pointer, index), value, table.item, table.name)
    return context.get_dummy_value()


def _from_address(record: RecordType, address: Any, c: Any) -> Any:
    return NativeValue(c.pyapi.long_as_voidptr(address))


lower_getattr_generic(RecordType)(_get_field)
lower_setattr_generic(RecordType)(_set_field)
lower_getattr_generic(_TableType)(_get_extent)
lower_builtin(operator.getitem, _TableType, types.Any)(_get_item)
lower_builtin(operator.setitem, _TableType, types.Any, types.Any)(_set_item)
unbox(RecordType)(_from_address)
for _each in HandleType, RecordType, _TableType:
    register_model(_each)(_Model)
