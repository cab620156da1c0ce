"""Errors that a user can act on. Each message says what, where and what to do next."""

import difflib
from collections.abc import Iterable


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]}?" if close else otherwise


class MisstepError(Exception):
    """A command could not do its job."""


class InputError(MisstepError):
    """Traces could not be read."""


class SettingsError(MisstepError):
    """The settings file is wrong."""


class RuleError(MisstepError):
    """A rule cannot be run, or does not exist."""


class StoreError(MisstepError):
    """The store cannot be used, or does not hold what was asked for."""
