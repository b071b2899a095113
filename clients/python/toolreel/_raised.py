"""Exceptions, to a recording and back."""

from contextlib import suppress
from typing import Any

from ._values import TypedPlaces, decode, encode, is_recordable, loaded_class

# Built-in exceptions keep these outside their __dict__.
_BUILT_IN_FIELDS = ("errno", "strerror", "filename", "filename2")


class RecordedError(Exception):
    """Stands for a recorded exception whose own class is not loaded, or cannot be rebuilt."""


def outcome_of_raised(raised: Exception) -> dict[str, Any]:
    """The traceback stays out, as it differs from machine to machine, and so do fields such as a socket."""
    cls = type(raised)
    built_in = {name: getattr(raised, name) for name in _BUILT_IN_FIELDS if isinstance(raised, OSError)}
    fields = {name: value for name, value in built_in.items() if value is not None} | vars(raised)
    error: dict[str, Any] = {"type": cls.__qualname__, "module": cls.__module__, "message": str(raised)}
    if raised.args != (str(raised),) and is_recordable(raised.args):
        error["args"] = list(raised.args)
    if kept := {name: value for name, value in fields.items() if is_recordable(value)}:
        error["fields"] = kept
    if loaded_class(f"{cls.__module__}:{cls.__qualname__}") is not cls:
        nearest = next(base for base in cls.__mro__ if loaded_class(f"{base.__module__}:{base.__qualname__}"))
        error["base"] = f"{nearest.__module__}:{nearest.__qualname__}"
    types: TypedPlaces = []
    return {"error": encode(error, "the error", types), **({"types": types} if types else {})}


def _made(cls: Any, error: dict[str, Any]) -> Exception:
    # No __init__ runs: nobody knows what it takes, or does.
    made: Exception = cls.__new__(cls)
    made.args = tuple(error.get("args", [error["message"]]))
    for name, value in error.get("fields", {}).items():
        with suppress(AttributeError):
            setattr(made, name, value)
    return made


def raised_for(outcome: dict[str, Any]) -> Exception:
    """An exception of the recorded class, or else of a subclass with its name. It has the same message."""
    error = decode(outcome["error"], outcome.get("types", []))
    name, message = str(error.get("type", "RecordedError")), error["message"]
    own = loaded_class(f"{error.get('module', 'builtins')}:{name}")
    base = own or loaded_class(error.get("base", ""))
    body = {"__str__": lambda _: message, "__module__": error.get("module", __package__)}
    if base and issubclass(base, Exception):
        with suppress(Exception):
            if own and str(made := _made(own, error)) == message:
                return made
        with suppress(Exception):
            return _made(type(name.rpartition(".")[2], (base,), body), error)
    return _made(type(name.rpartition(".")[2], (RecordedError,), body), error)
