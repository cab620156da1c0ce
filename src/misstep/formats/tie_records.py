"""What links a file of an input to other files that may hold parts of the same runs."""

from hashlib import blake2b

from msgspec import Struct


class Ties(Struct, omit_defaults=True):
    """Ids are kept as numbers, by `number_of`."""

    wholes: set[int] = set()
    """Ids of what the file as a whole belongs to, such as a session. Files that share one are always read together."""
    parts: set[int] = set()
    """Ids of what it holds a part of, such as a trace. Its runs need every other file that has a part."""
    offers: set[int] = set()
    """Ids for which other files need this one, though it does not need them."""
    asked: set[str] = set()
    """The files that its reader looked for, whether or not they were there."""
    listed: set[tuple[str, str]] = set()
    """The folders that its reader searched, each with the pattern."""
    claimed: set[str] = set()
    """The files that its reader said are no runs of their own."""


def number_of(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=7).digest())
