"""The decorator."""

import functools
import inspect
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, overload
from urllib.parse import quote

from ._arguments import args_of
from ._exchange import ToolreelCallError, ask, tools_url
from ._marking import current_mark, marked
from ._raised import outcome_of_raised, raised_for
from ._values import TypedPlaces, decode, encode

Function = TypeVar("Function", bound=Callable[..., Any])
Message = dict[str, Any]


@dataclass(frozen=True)
class _Tool:
    function: Callable[..., Any]
    name: str
    read_only: bool | None
    ignore: Collection[str]

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    def call(self, url: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[str, Message, str]:
        bound = self.signature.bind(*args, **kwargs)
        try:
            message = {"args": args_of(self.signature, bound, self.ignore), "readOnly": self.read_only}
        except TypeError as error:
            message = {"fault": f"{error}. Leave it out with @recorded(ignore=[…])."}
        return f"{url}/functions/{quote(self.name, safe='')}", message, current_mark()


def _report(url: str, run: str, result: Any, raised: BaseException | None) -> tuple[str, Message, str]:
    types: TypedPlaces = []
    try:
        if raised is None:
            message = {"result": encode(result, "result", types), **({"types": types} if types else {})}
        elif isinstance(raised, Exception):
            message = outcome_of_raised(raised)
        else:
            message = {"fault": f"it was stopped by {type(raised).__name__}"}
    except TypeError as error:
        message = {"fault": f"{error}. Return plain data."}
    return f"{url}/runs/{run}", message, "none"


def _outcome(reply: Message, raised: BaseException | None = None) -> Any:
    if "error" not in reply:
        return decode(reply["result"], reply.get("types", []))
    # While recording, the exception keeps its traceback, unless an override has changed it.
    if isinstance(raised, Exception) and reply["error"] == outcome_of_raised(raised)["error"]:
        raise raised
    raise raised_for(reply)


def _report_stop(url: str, run: str, stop: BaseException) -> None:
    """A cancellation or an interrupt is no answer of the tool's, and must go on its way."""
    with suppress(ToolreelCallError):
        ask(*_report(url, run, None, stop))


def _wrap_sync(tool: _Tool) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        url = tools_url()
        if url is None:
            return tool.function(*args, **kwargs)
        reply = ask(*tool.call(url, args, kwargs))
        if "run" not in reply:
            return _outcome(reply)
        run, result, raised = reply["run"], None, None
        try:
            with marked(url, run):
                result = tool.function(*args, **kwargs)
        except Exception as error:
            raised = error
        except BaseException as stop:
            _report_stop(url, run, stop)
            raise
        return _outcome(ask(*_report(url, run, result, raised)), raised)

    return wrapper


def _wrap_async(tool: _Tool) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        url = tools_url()
        if url is None:
            return await tool.function(*args, **kwargs)
        from asyncio import to_thread

        reply = await to_thread(ask, *tool.call(url, args, kwargs))
        if "run" not in reply:
            return _outcome(reply)
        run, result, raised = reply["run"], None, None
        try:
            with marked(url, run):
                result = await tool.function(*args, **kwargs)
        except Exception as error:
            raised = error
        except BaseException as stop:
            _report_stop(url, run, stop)
            raise
        return _outcome(await to_thread(ask, *_report(url, run, result, raised)), raised)

    return wrapper


def _wrap(function: Any, name: str | None, read_only: bool | None, ignore: Collection[str]) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(_wrap(function.__func__, name, read_only, ignore))
    if not inspect.isroutine(function) and not isinstance(function, functools.partial):
        raise TypeError("@recorded takes a function. Put it below your framework's own decorator")
    name = name or str(getattr(function, "__name__", "<partial>"))
    if not re.fullmatch(r"[^\s/<]+", name):
        raise TypeError(f'{name} needs a name without spaces or slashes: recorded("run_sql", function)')
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{name} is a generator, which cannot be recorded. Wrap what returns its result")
    tool = _Tool(function, name, read_only, [ignore] if isinstance(ignore, str) else ignore)
    wrap = _wrap_async if inspect.iscoroutinefunction(function) else _wrap_sync
    return functools.wraps(function)(wrap(tool))


@overload
def recorded(
    function: Function,
    /,
    *,
    name: str | None = ...,
    read_only: bool | None = ...,
    ignore: Collection[str] = ...,
) -> Function: ...
@overload
def recorded(
    name: str, function: Function, /, *, read_only: bool | None = ..., ignore: Collection[str] = ...
) -> Function: ...
@overload
def recorded(
    name: str | None = ..., *, read_only: bool | None = ..., ignore: Collection[str] = ...
) -> Callable[[Function], Function]: ...
def recorded(
    first: Any = None,
    second: Any = None,
    /,
    *,
    name: str | None = None,
    read_only: bool | None = None,
    ignore: Collection[str] = (),
) -> Any:
    """Makes a function a tool that Toolreel records and replays. In replay it never runs.

    Outside Toolreel it is called directly. `name` is the function's own by default. Without `read_only` it
    is a write, unless its name plainly says otherwise, as `get_order` does. `ignore` names parameters that
    are no data, such as a connection.
    """
    function, name = (second, first) if isinstance(first, str) else (first, name)
    if function is None:
        return lambda decorated: _wrap(decorated, name, read_only, ignore)
    return _wrap(function, name, read_only, ignore)
