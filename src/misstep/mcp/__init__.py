"""The MCP server, through which a coding agent does a reader's work."""

from misstep.mcp.server import server_for

__all__ = ["server_for"]
