"""Lets Toolreel tell a running function's requests from those that the agent makes meanwhile.

`http.client` (and so urllib, requests and botocore) and httpx add a header, which goes no further than the
proxy. Nothing is patched until a function runs for a recording.
"""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit

from ._exchange import INSIDE_HEADER

_inside: ContextVar[str | None] = ContextVar("toolreel_inside", default=None)
_running: set[str] = set()
_hosts: set[str | None] = set()
_patched: set[tuple[type, str]] = set()
_lock = threading.Lock()


def current_mark() -> str:
    """The run that the calling code is part of. A pool's thread may outlive the run that started it."""
    started_in = getattr(threading.current_thread(), "_toolreel_inside", None)
    # The whole process may be a recorded command's.
    inherited = os.environ.get("TOOLREEL_INSIDE", "none")
    return _inside.get() or (started_in if started_in in _running else inherited)


def _should_mark(host: str) -> bool:
    return bool(_running or _inside.get()) and (host in _hosts or "TOOLREEL_PROXY" in os.environ)


def _before(owner: type, method: str, prepare: Callable[..., None]) -> None:
    if (owner, method) in _patched:
        return
    _patched.add((owner, method))
    original = getattr(owner, method)

    @functools.wraps(original)
    def patched(*args: Any, **kwargs: Any) -> Any:
        prepare(*args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, method, patched)


def _mark_connection(connection: Any, *_args: Any, **_kwargs: Any) -> None:
    # The wrapper's own requests have the header already.
    if _should_mark(connection.host) and not any(INSIDE_HEADER.encode() in one for one in connection._buffer):
        connection.putheader(INSIDE_HEADER, current_mark())


def _mark_httpx(_transport: Any, request: Any) -> None:
    if _should_mark(request.url.host):
        request.headers[INSIDE_HEADER] = current_mark()


def _mark_thread(thread: Any) -> None:
    thread._toolreel_inside = current_mark()


def _patch() -> None:
    from http.client import HTTPConnection

    _before(HTTPConnection, "endheaders", _mark_connection)
    _before(threading.Thread, "start", _mark_thread)
    httpx = sys.modules.get("httpx")
    if httpx and hasattr(httpx, "AsyncHTTPTransport"):
        _before(httpx.HTTPTransport, "handle_request", _mark_httpx)
        _before(httpx.AsyncHTTPTransport, "handle_async_request", _mark_httpx)


@contextmanager
def marked(url: str, run: str) -> Iterator[None]:
    with _lock:
        _patch()
    _hosts.add(urlsplit(url).hostname)
    _running.add(run)
    token = _inside.set(run)
    try:
        yield
    finally:
        _inside.reset(token)
        _running.discard(run)
