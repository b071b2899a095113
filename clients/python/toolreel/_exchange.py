"""The HTTP exchange with Toolreel, which docs/own-tools.md describes."""

import json
import os
import re
from typing import Any
from urllib.parse import urlsplit

from ._connections import connection_to

INSIDE_HEADER = "x-toolreel-inside"


class ToolreelCallError(RuntimeError):
    """Toolreel gave no answer that stands for the tool's. `outcome` is unrecorded, blocked or failed."""

    def __init__(self, message: str, outcome: str = "failed") -> None:
        super().__init__(message)
        self.outcome = outcome


def tools_url() -> str | None:
    """Where calls go, or None outside Toolreel."""
    if own := os.environ.get("TOOLREEL_TOOLS_URL"):
        return own.rstrip("/")
    # Beside a sidecar, an agent may have been given only its API's address. Every listener takes these calls.
    if first := os.environ.get("TOOLREEL_URL"):
        listener = re.match(r"[^/]*//[^/]*(/_session/[^/]*)?", first)
        return f"{listener[0] if listener else first}/_toolreel"
    return None


def _post(url: str, body: bytes, mark: str) -> tuple[int, Any]:
    """It never tries again: a request that got no answer may still have arrived."""
    parts = urlsplit(url)
    with connection_to(parts.netloc) as connection:
        connection.request(
            "POST", parts.path, body, {"content-type": "application/json", INSIDE_HEADER: mark}
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def ask(url: str, message: dict[str, Any], mark: str) -> dict[str, Any]:
    """Raises ToolreelCallError for anything but an outcome or a run, so that no fault can let a tool run."""
    body = json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
    try:
        status, given = _post(url, body, mark)
        reply = dict(given)
    except Exception as error:
        raise ToolreelCallError(f"Toolreel gave no answer at {url}: {error}") from error
    if status == 202 and "run" in reply:
        return {"run": reply["run"]}
    if status == 200 and ("result" in reply or "error" in reply) and "run" not in reply:
        return reply
    refusal = reply["error"] if isinstance(reply.get("error"), dict) else {}
    raise ToolreelCallError(
        refusal.get("message", f"Toolreel answered {status} at {url}"), refusal.get("type", "failed")
    )
