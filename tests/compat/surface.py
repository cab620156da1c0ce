"""What users script against, as one promise a line. `python -m tests.compat.surface` adds the new ones to surface.txt.

A line that holds `requires` is the other way round: it may go, and may not come for anything that is already listed.
"""

import asyncio
import inspect
import os
import sys
import tempfile
import typing
from contextlib import chdir
from pathlib import Path

import click
import msgspec

import misstep
from misstep.core.rulefile import _KEYS
from misstep.core.settings import Settings
from misstep.live.records import Alert
from misstep.mcp.server import server_for
from misstep.web.app import make_app
from misstep.web.receiver import Receiver
from tests.compat.reference import contexts
from tests.compat.tour import tour

SNAPSHOT = Path(__file__).resolve().with_name("surface.txt")
REQUIRES = ": requires "

_MADE_BY_USERS = ("Message", "ModelOptions", "Plan", "ReadOptions", "Scope", "TargetOptions", "Trace")


def current():
    """It works in the working folder."""
    keys, printed = tour()
    public = [getattr(misstep, name) for name in misstep.__all__]
    return {*_python(), *_records([*public, *printed, Alert]), *_commands(), *_routes(), *_tools(), *_settings(), *keys}


def broken(promised, now):
    gone = {f"gone: {line}" for line in promised - now if REQUIRES not in line}
    demands = (line for line in now - promised if REQUIRES in line)
    return sorted(gone | {f"new: {line}" for line in demands if line.partition(REQUIRES)[0] in promised})


def promised():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines()) if SNAPSHOT.exists() else set()


def parameters_of(owner, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{owner}: takes {'*' if each.kind is each.VAR_POSITIONAL else '**'}"
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{owner}: argument {place + 1} is {each.name}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{owner}: takes {each.name}="
        if each.default is each.empty:
            yield f"{owner}{REQUIRES}{each.name}"


def options_of(owner, command):
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        names = [f"argument {arguments.index(each) + 1}"] if each in arguments else [*each.opts, *each.secondary_opts]
        for name in names:
            values = "" if each in arguments or each.is_flag else " VALUE" * each.nargs
            yield f"{owner}: {name}{values}"
            yield from [f"{owner}: {name} repeats"] * (each.multiple or each.nargs < 0)
            yield from [f"{owner}: {name} from ${each.envvar}"] * bool(each.envvar)
            yield from (f"{owner}: {name} may be {choice}" for choice in getattr(each.type, "choices", ()))
        yield from [f"{owner}{REQUIRES}{max(names, key=len)}"] * each.required


def _python():
    for name in misstep.__all__:
        yield f"python {name}"
        if inspect.isfunction(value := getattr(misstep, name)) or name in _MADE_BY_USERS:
            yield from parameters_of(f"python {name}", value)


def _records(roots):
    """Each record's fields, and the values that a field of fixed choices has."""
    waiting, seen = list(roots), set()
    while waiting:
        kind = waiting.pop()
        waiting += kind if isinstance(kind, list) else typing.get_args(kind)
        if not (inspect.isfunction(kind) or inspect.isclass(kind)) or kind in seen:
            continue
        if kind.__module__.startswith("misstep"):
            seen.add(kind)
            hints = typing.get_type_hints(kind)
            waiting += hints.values()
            owner = f"{'record' if inspect.isclass(kind) else 'python'} {kind.__name__}"
            for name in (name for name in hints if not name.startswith("_")):
                yield from [f"{owner}: {name}"] * inspect.isclass(kind)
                yield from (f"{owner}: {name} may be {value}" for value in _choices(hints[name]))


def _choices(kind):
    if typing.get_origin(kind) is typing.Literal:
        return typing.get_args(kind)
    return [value for each in typing.get_args(kind) for value in _choices(each)]


def _commands():
    for context in contexts():
        yield (owner := f"command {context.command_path}")
        yield from options_of(owner, context.command)


def _routes():
    app = make_app(Path("store.db"), Settings(), otlp_routes=Receiver(None, print).routes())._app
    # What only turns a request away is no promise.
    for route in (route for route in app.routes if "{rest" not in route.path and route.name != "elsewhere"):
        methods = {"POST"} if route.path.startswith("/v1/") else {"GET", "POST"}
        yield from (f"http {method} {route.path}" for method in route.methods & methods if "/static/" not in route.path)


def _tools():
    for tool in asyncio.run(server_for().list_tools()):
        yield (owner := f"mcp {tool.name}")
        yield from (f"{owner}: takes {name}" for name in tool.input_schema["properties"])
        yield from (f"{owner}{REQUIRES}{name}" for name in tool.input_schema.get("required", ()))


def _settings(section=Settings, path=""):
    for field in msgspec.structs.fields(section):
        if inspect.isclass(field.type) and issubclass(field.type, msgspec.Struct):
            yield from _settings(field.type, f"{path}{field.encode_name}.")
        else:
            yield f"setting {path}{field.encode_name}"
    yield from (f"setting rules.{key}" for key in _KEYS if not path)


def rewrite():
    os.environ.pop("MISSTEP_STORE", None)
    with tempfile.TemporaryDirectory() as place, chdir(place):
        before, now = promised(), current()
    if faults := broken(before, now):
        sys.exit("\n".join(["Nothing was written, since these would break a user's scripts:", *faults]))
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(now)), encoding="utf-8")
    print(f"Added {len(now - before):,} lines to {SNAPSHOT.name}, which has {len(now):,}.")
    toured = {line.removeprefix("json ").partition(":")[0] for line in now if line.startswith("json ")}
    for context in contexts():
        shown = [name for each in context.command.params if not getattr(each, "hidden", False) for name in each.opts]
        if "--json" in shown and context.command_path not in toured:
            print(f"Add `{context.command_path}` to tour.py, so that its JSON keys are kept too.")


if __name__ == "__main__":
    rewrite()
