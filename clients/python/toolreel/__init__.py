"""Record and replay an agent's function tools with Toolreel."""

from ._exchange import ToolreelCallError
from ._raised import RecordedError
from ._recorded import recorded

__all__ = ["RecordedError", "ToolreelCallError", "recorded"]
