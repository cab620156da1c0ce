"""Messages in any framework's dialect, to native ones. Every reader goes through here."""

from misstep.formats.dialects.messages import is_message, read_message, read_messages, read_usage
from misstep.formats.dialects.parts import make_call
from misstep.formats.dialects.tool_schemas import read_tools

__all__ = ["is_message", "make_call", "read_message", "read_messages", "read_tools", "read_usage"]
