"""A value travels as plain JSON, which rules and graders read, with the places that JSON alone would change.

    [(7, date(2026, 1, 2))]    ->    [[7, "2026-01-02"]]    and    [[[0, 1], "date"], [[0], "tuple"]]

The list names inner places before outer ones, which is the order in which they are turned back.
"""

import base64
import dataclasses
import json
import math
import sys
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any
from uuid import UUID

Place = list[str | int]
TypedPlaces = list[tuple[Place, str]]


def _to_base64(data: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(data).decode()}


def _in_order(items: Any) -> list[Any]:
    """A set's own order changes from process to process."""
    return sorted(items, key=lambda item: json.dumps(encode(item, "an item")))


def _to_moment(moment: datetime) -> str:
    zone = getattr(moment.tzinfo, "key", None)
    return moment.isoformat() + (f"[{zone}]" if zone else "")


def _from_moment(text: str) -> datetime:
    from zoneinfo import ZoneInfo

    iso, _, zone = text.rstrip("]").partition("[")
    moment = datetime.fromisoformat(iso.replace("Z", "+00:00"))
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


def _pairs(mapping: dict[Any, Any]) -> list[list[Any]]:
    return [list(pair) for pair in mapping.items()]


# By class: how a value becomes plainer, and how it comes back.
_KINDS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    float: (str, float),
    dict: (_pairs, dict),
    OrderedDict: (dict, OrderedDict),
    tuple: (list, tuple),
    set: (_in_order, set),
    frozenset: (_in_order, frozenset),
    bytes: (_to_base64, lambda given: base64.b64decode(given["base64"])),
    datetime: (_to_moment, _from_moment),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
    Decimal: (str, Decimal),
    UUID: (str, UUID),
    type(Path()): (str, Path),
}
_BY_NAME = {kind.__name__: back for kind, (_, back) in _KINDS.items()}


def name_of(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def loaded_class(name: str) -> type | None:
    """A recording never causes an import, so only a class that the agent has loaded is found."""
    module, _, qualified = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in qualified.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found if isinstance(found, type) else None


def _is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def _fields_of(value: Any) -> Any:
    """The plain form of an enum, a named tuple, a dataclass or a Pydantic model, else NotImplemented."""
    if isinstance(value, Enum):
        return value.value
    if _is_named_tuple(type(value)):
        return dict(value._asdict())
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_construct"):
        fields = {name: getattr(value, name) for name in type(value).model_fields}
        return {**fields, **(value.model_extra or {})}
    return NotImplemented


def _from_fields(name: str, fields: Any) -> Any:
    cls: Any = loaded_class(name)
    if cls is None:
        raise TypeError(f"the result holds a {name}, which is not loaded. Import it outside the function")
    if issubclass(cls, Enum):
        return cls(fields)
    if _is_named_tuple(cls):
        return cls(**fields)
    if hasattr(cls, "model_construct"):
        return cls.model_construct(**fields)
    if not dataclasses.is_dataclass(cls):
        raise TypeError(f"the result holds a {name}, which is no dataclass today. Record it again")
    value = object.__new__(cls)  # type: ignore[arg-type]
    for field, item in fields.items():
        object.__setattr__(value, field, item)
    return value


def encode(whole: Any, what: str, types: TypedPlaces | None = None) -> Any:
    """Raises a TypeError that names the place of a value which cannot be recorded. `what` names the whole.

    With `types`, the value must also be able to come back.
    """

    def plain(value: Any, place: Place) -> Any:
        cls = type(value)
        if value is None or cls in (str, int, bool) or (cls is float and math.isfinite(value)):
            return value
        if cls is list:
            return [plain(item, [*place, at]) for at, item in enumerate(value)]
        if cls is dict and all(type(key) is str for key in value):
            return {key: plain(item, [*place, key]) for key, item in value.items()}
        name = cls.__name__ if cls in _KINDS else name_of(cls)
        plainer = _KINDS[cls][0](value) if cls in _KINDS else _fields_of(value)
        is_lost = types is not None and cls not in _KINDS and loaded_class(name) is not cls
        if plainer is NotImplemented or is_lost:
            path = ".".join(map(str, [what, *place]))
            raise TypeError(f"{path} is of the type {cls.__qualname__}, which cannot be recorded")
        encoded = plain(plainer, place)
        if types is not None:
            types.append((place, name))
        return encoded

    try:
        return plain(whole, [])
    except RecursionError:
        raise TypeError(f"{what} holds itself, so it cannot be recorded") from None


def is_recordable(value: Any) -> bool:
    with suppress(TypeError):
        encode(value, "", [])
        return True
    return False


def decode(given: Any, types: TypedPlaces) -> Any:
    """A place that is gone, as after an override's patch, is passed over. So is an unknown type."""
    root = [given]
    for place, name in types:
        *outer, last = [0, *place]
        holder: Any = root
        try:
            for key in outer:
                holder = holder[key]
            value = holder[last]
        except (LookupError, TypeError):
            continue
        if ":" in name:
            holder[last] = _from_fields(name, value)
        elif name in _BY_NAME:
            holder[last] = _BY_NAME[name](value)
    return root[0]
