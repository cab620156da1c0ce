"""Errors that a user can act on. Each message says what, where and what to do next."""

import difflib
from collections.abc import Iterable


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]}?" if close else otherwise


def missing_extra(what: str, extra: str) -> "MisstepError":
    return MisstepError(f"{what} needs the {extra} extra. In misstep's folder, run: pip install '.[{extra}]'")


class MisstepError(Exception):
    """A command could not do its job."""


class InputError(MisstepError):
    """Traces could not be read."""


class SettingsError(MisstepError):
    """The settings file is wrong."""


class RuleError(MisstepError):
    """A rule cannot be run, or does not exist."""


class ModelError(MisstepError):
    """A model cannot be used."""


class WorkError(MisstepError):
    """A coding agent's answer was not taken."""


class StoreError(MisstepError):
    """The store cannot be used, or does not hold what was asked for."""


class StoreBusyError(StoreError):
    """Another process is writing to the store."""
