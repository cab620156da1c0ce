"""The review app: pages rendered on the server, with no build step and nothing fetched from elsewhere."""

from misstep.web.server import serve

__all__ = ["serve"]
