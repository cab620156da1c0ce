"""Where a platform is, and where its key may go."""

import os
import re
from typing import NamedTuple
from urllib.parse import quote

import httpx2

from misstep.core.errors import MisstepError
from misstep.core.hosts import is_loopback

_FITS_A_HEADER = re.compile(r"[!-~]+")


class ServiceError(MisstepError):
    """A platform did not give what was asked of it."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Service(NamedTuple):
    name: str
    default_url: str
    url_variable: str
    key_variable: str
    key_header: str
    key_prefix: str = ""

    def url(self, given: str | None) -> str:
        """The API's root, ending in its version. The address is not quoted in errors, as it may hold a password."""
        source = "--base-url" if given is not None else self.url_variable
        text = given if given is not None else os.environ.get(self.url_variable) or self.default_url
        try:
            url = httpx2.URL(text.strip())
        except (httpx2.InvalidURL, UnicodeError):
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
            raise MisstepError(f"{source} must be an address such as {self.default_url}, with no password or query.")
        if url.scheme == "http" and not is_loopback(url.host):
            raise MisstepError(f"{source} would send the key to {url.host} unencrypted. Use https.")
        return f"{str(url).rstrip('/').removesuffix('/v1')}/v1"

    def key(self) -> str:
        if not (key := os.environ.get(self.key_variable, "").strip()):
            raise MisstepError(f"{self.key_variable} is not set. Put a {self.name} API key in it.")
        return header_value(key, self.key_variable)


def header_value(text: str, what: str) -> str:
    if not _FITS_A_HEADER.fullmatch(text):
        raise MisstepError(f"{what} is empty, or holds a space, a line break or a character that is not ASCII.")
    return text


def segment(name: str) -> str:
    """One part of a URL's path, whatever the name holds.

    >>> segment("../runs?x")
    '%2E%2E%2Fruns%3Fx'
    """
    return quote(name, safe="").replace(".", "%2E")
