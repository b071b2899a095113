"""The args of a call, the same however it is spelt."""

import inspect
import re
from collections.abc import Collection
from typing import Any

from ._values import encode, is_recordable

# What frameworks hand to a tool beside the model's arguments. It differs on every run.
_INJECTED = re.compile(
    r"\b(RunnableConfig|InjectedToolCallId|InjectedState|InjectedStore|ToolRuntime|RunContextWrapper|RunContext"
    r"|ToolContext|(Async)?CallbackManager\w*|(fast)?mcp\.[\w.]*Context)\b"
)


def _is_injected(parameter: inspect.Parameter, value: Any) -> bool:
    return _INJECTED.search(f"{parameter.annotation} {type(value)}") is not None


def args_of(signature: inspect.Signature, call: inspect.BoundArguments, ignore: Collection[str]) -> Any:
    """Each argument under its parameter's name, defaults included. A method's `self` or `cls` is none."""
    call.apply_defaults()
    args: dict[str, Any] = {}
    for at, (name, parameter) in enumerate(signature.parameters.items()):
        value = call.arguments[name]
        if (at == 0 and name in ("self", "cls")) or _is_injected(parameter, value):
            continue
        if parameter.kind is parameter.VAR_KEYWORD and not value.keys() & signature.parameters.keys():
            args.update(value)
        elif value is not parameter.default or is_recordable(value):
            args[name] = value
    return encode({name: value for name, value in args.items() if name not in ignore}, "args")
