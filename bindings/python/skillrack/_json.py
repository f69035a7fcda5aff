"""Values on their way to and from the core, which speaks JSON."""

import base64
import dataclasses
import functools
import json
import os
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")


def encode(value: object) -> str:
    return json.dumps(value, default=_plain, allow_nan=False)


def decode(kind: type[T], form: Any) -> T:
    """Builds a dataclass from its JSON form. Keys that it has no field for are left out."""
    return typing.cast(T, _decoder(typing.cast(Any, kind))(form))


def decode_bytes(form: str | dict[str, str]) -> bytes:
    return form.encode() if isinstance(form, str) else base64.b64decode(form["base64"])


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return {"base64": base64.b64encode(value).decode()}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"a value of the type {type(value).__name__} is not JSON")


def _unchanged(form: Any) -> Any:
    return form


@functools.cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return _dataclass_decoder(kind)
    origin = typing.get_origin(kind)
    if origin not in (list, types.UnionType) or (inner := _decoder(typing.get_args(kind)[0])) is _unchanged:
        return _unchanged
    if origin is list:
        return lambda form: [inner(item) for item in form]
    return lambda form: None if form is None else inner(form)


def _dataclass_decoder(kind: type) -> Callable[[Any], Any]:
    fields = {name: _decoder(hint) for name, hint in typing.get_type_hints(kind).items()}
    is_flat = all(read is _unchanged for read in fields.values())
    required = {field.name for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING}

    def read_all(form: dict[str, Any]) -> object:
        if not is_flat or form.keys() != required:
            form = {name: read(form.get(name)) for name, read in fields.items()}
        # A rack returns thousands of skills. Adopting each form is several times faster than the constructor.
        instance: object = object.__new__(kind)
        object.__setattr__(instance, "__dict__", form)
        return instance

    return read_all
