"""What users script against. surface.txt lists what the docs have shown of it, and everything else is free to change.

Each line there is an owner and its promises, such as `command misstep show: --full; --json`. A promise that begins with
`requires` is the other way round: it may go, and may not come for an owner that is already listed.

`python -m tests.compat.surface` adds new commands, options, Python names, MCP tools and settings, since the docs show
all of those. Add a JSON key, a record's field or a route by hand when you document it.
"""

import asyncio
import inspect
import os
import sys
import tempfile
import typing
from collections import defaultdict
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

ADDED_BY_HAND = ("fields ", "json ", "http ")

_MADE_BY_USERS = ("Message", "ModelOptions", "Plan", "ReadOptions", "Scope", "TargetOptions", "Trace")


def current():
    """All that could be promised today, as `owner` and `owner: promise`. It works in the working folder."""
    return {*_python(), *_records(), *_commands(), *_routes(), *_tools(), *_settings(), *tour()}


def broken(promised, now):
    gone = {f"gone: {line}" for line in promised - now if REQUIRES not in line}
    demands = (line for line in now - promised if REQUIRES in line)
    return sorted(gone | {f"new: {line}" for line in demands if line.partition(REQUIRES)[0] in promised})


def promised():
    lines = (line.partition(": ") for line in SNAPSHOT.read_text(encoding="utf-8").splitlines())
    return {f"{owner}: {each}" if each else owner for owner, _, rest in lines for each in ("", *rest.split("; "))}


def save(promises):
    owners = defaultdict(list)
    for owner, _, each in (promise.partition(": ") for promise in sorted(promises)):
        owners[owner] += [each] * bool(each)
    lines = (f"{owner}: {'; '.join(each)}" if each else owner for owner, each in sorted(owners.items()))
    SNAPSHOT.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def parameters_of(owner, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{owner}: takes {'*' if each.kind is each.VAR_POSITIONAL else '**'}"
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{owner}: argument {place + 1} is {each.name}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{owner}: {each.name}="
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
        for each, kind in typing.get_type_hints(value).items() if inspect.isfunction(value) else ():
            yield from (f"python {name}: {each} may be {choice}" for choice in _choices(kind))


def _records():
    """Fields go by their path from a public name, so that an inner record can be renamed or split."""
    public = {name: getattr(misstep, name) for name in misstep.__all__}
    roots = {name: kind for name, kind in public.items() if inspect.isclass(kind)} | {"alert": Alert}
    for name in (name for name, value in public.items() if inspect.isfunction(value)):
        roots[f"{name}()"] = typing.get_type_hints(public[name]).get("return")
    for name, kind in roots.items():
        yield (owner := f"fields {name}")
        yield from (f"{owner}: is {each.__name__}" for each in _records_in(kind) if each in public.values())
        yield from (f"{owner}: {path}" for path in _paths(kind))


def _paths(kind, depth=3):
    """Each field's path, and the values that a field of fixed choices has."""
    for record in _records_in(kind) if depth else ():
        if (config := getattr(record, "__struct_config__", None)) and config.tag:
            yield f"{config.tag_field} may be {config.tag}"
        for name, inner in typing.get_type_hints(record).items():
            yield name
            yield from (f"{name} may be {value}" for value in _choices(inner))
            yield from (f"{name}.{path}" for path in _paths(inner, depth - 1))


def _records_in(kind):
    if inspect.isclass(kind) and kind.__module__.startswith("misstep"):
        return [kind]
    return [record for each in typing.get_args(kind) for record in _records_in(each)]


def _choices(kind):
    if typing.get_origin(kind) is typing.Literal:
        return typing.get_args(kind)
    return [value for each in typing.get_args(kind) for value in _choices(each)]


def _commands():
    for context in contexts():
        yield (owner := f"command {context.command_path}")
        yield from options_of(owner, context.command)


def _routes():
    for route in make_app(Path("store.db"), Settings(), otlp_routes=Receiver(None, print).routes())._app.routes:
        yield from (f"http {method} {route.path}" for method in route.methods)


def _tools():
    for tool in asyncio.run(server_for().list_tools()):
        yield (owner := f"mcp {tool.name}")
        yield from (f"{owner}: takes {name}" for name in tool.input_schema["properties"])
        yield from (f"{owner}{REQUIRES}{name}" for name in tool.input_schema.get("required", ()))


def _settings(section=Settings, path=""):
    yield (owner := f"setting {path.rstrip('.') or 'misstep.toml'}")
    for field in msgspec.structs.fields(section):
        yield f"{owner}: {field.encode_name}"
        if inspect.isclass(field.type) and issubclass(field.type, msgspec.Struct):
            yield from _settings(field.type, f"{path}{field.encode_name}.")
    if not path:
        yield from ("setting rules", *(f"setting rules: {key}" for key in _KEYS))


def rewrite():
    os.environ.pop("MISSTEP_STORE", None)
    with tempfile.TemporaryDirectory() as place, chdir(place):
        before, now = promised(), current()
    if faults := broken(before, now):
        sys.exit("\n".join(["Nothing was written, since these would break a user's scripts:", *faults]))
    kept = {each for each in now if each in before or not each.startswith(ADDED_BY_HAND)}
    save(kept)
    print(f"Added {len(kept - before):,} promises to {SNAPSHOT.name}, which has {len(kept):,}.")


if __name__ == "__main__":
    rewrite()
