"""Connections to Toolreel, kept open from call to call. Each is lent to one thread at a time."""

import atexit
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from http.client import HTTPConnection

# Something on the way to a sidecar may drop a connection that rests longer, and tell neither end.
_REST_SECONDS = 1.0


class _Kept(NamedTuple):
    connection: "HTTPConnection"
    address: str
    process: int
    since: float


# `append` and `pop` are atomic, so there is no lock that a fork or a signal could find held.
_idle: list[_Kept] = []


def _is_open(connection: "HTTPConnection") -> bool:
    """An idle connection has nothing to read until the other end closes it."""
    if connection.sock is None:
        return False
    try:
        connection.sock.setblocking(False)
        connection.sock.recv(1)
    except BlockingIOError:
        connection.sock.setblocking(True)
        return True
    except OSError:
        pass
    return False


def _take(address: str) -> "HTTPConnection":
    with suppress(IndexError):
        while True:
            kept = _idle.pop()
            # A fork that is made in C runs no hook.
            is_own = kept.address == address and kept.process == os.getpid()
            if is_own and time.monotonic() - kept.since < _REST_SECONDS and _is_open(kept.connection):
                return kept.connection
            kept.connection.close()
    # Imported here, so that a process outside Toolreel never pays for it. It heeds no proxy variable.
    from http.client import HTTPConnection

    return HTTPConnection(address, timeout=None)


@contextmanager
def connection_to(address: str) -> Iterator["HTTPConnection"]:
    """A connection whose exchange was cut short is closed, so that no later call can read its answer."""
    connection = _take(address)
    try:
        yield connection
    except BaseException:
        connection.close()
        raise
    _idle.append(_Kept(connection, address, os.getpid(), time.monotonic()))


@atexit.register
def _close_idle() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().connection.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_idle)
