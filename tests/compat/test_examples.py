"""Every example in the docs is run, or is parsed if it needs a model, a service or a server.

`pycon` blocks are doctests, which pytest collects by itself.
"""

import json
import re
import shutil
import socket
import tomllib
from contextlib import chdir, suppress
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import misstep as library
from misstep.cli import main
from misstep.core.settings import load_settings
from misstep.demo.runner import record_runs
from misstep.scanning.examiner import Examiner
from tests.compat.contents import STORE, releases
from tests.compat.examples import PAGES, blocks, commands_in, named_in_prose, parsed
from tests.compat.project import REFUND, timed
from tests.compat.reference import contexts
from tests.conftest import ROOT

_SERVICES = {"serve", "mcp", "pull", "push"}
_NEED_A_SERVICE = ("watch", "dask", "webhook", "base_url")
_MODELS = ("model", "models", "target", "stronger", "writer", "judge")
_AT_HAND = re.compile(r"python:misstep\.|agent\b")
_STAND_INS = {"SLUG": REFUND, "MODE": REFUND, "ID": "refund-5-a", "RUN_ID": "refund-5-a", "PATH": "logs"}

every_page = pytest.mark.parametrize("text", [page.read_text("utf-8") for page in PAGES], ids=[p.name for p in PAGES])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """What the pages suppose a reader to have: logs, a store of two versions, a confirmed mode and its cases."""
    with chdir(folder := tmp_path_factory.mktemp("project")):
        runs = timed(record_runs())
        for name in ("logs", "runs", "recordings"):
            Path(name).mkdir()
        for name in ("logs", "runs"):
            Path(name, "runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in runs), encoding="utf-8")
        shutil.copy(releases()[-1] / "call.jsonl", "calls.jsonl")
        shutil.copy(releases()[-1] / "call.ogg", "recordings")
        shutil.copytree(ROOT / "examples", "examples")
        library.scan("logs", store=STORE, tag="v1")
        library.scan(timed(record_runs(mended=True))[:24], store=STORE, tag="v2")
        library.decide_modes("confirm", REFUND, store=STORE)
        library.freeze(to="misstep-cases", store=STORE)
    return folder


@pytest.fixture(autouse=True)
def offline(monkeypatch, home):
    def refuse(_socket, address):
        pytest.fail(f"an example tried to reach {address}")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("HOME", str(home))


def can_be_run(words, context):
    given = context.params
    models = [each for name in _MODELS if (one := given.get(name)) for each in ([one] if isinstance(one, str) else one)]
    return not (
        words[0] in _SERVICES
        or any(given.get(name) for name in _NEED_A_SERVICE)
        or any(not _AT_HAND.match(model) for model in models)
        or any(re.search(r"://|\$|^[A-Z_]{2,}$", word) for word in words)
    )


def provide(context):
    """Input and tags that a page names, and that the project lacks."""
    given, runs = context.params, Path("logs/runs.jsonl")
    if context.info_name in ("scan", "convert"):
        for path in (Path(name) for name in given["paths"] if name != "-" and not Path(name).exists()):
            (file := path if path.suffix else path / runs.name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(runs, file)
    elif given.get("tag"):
        library.scan(runs, store=given.get("store") or STORE, tag=given["tag"])


def stand_in(word, words):
    if words[0] == "rules" and word in ("SLUG", "NAME"):
        return library.list_rules()[0].name
    return _STAND_INS.get(word, word)


@every_page
def test_the_commands_work(text, project, home):
    examples = [example for block in blocks(text, "sh") for example in commands_in(block)]
    if examples:
        shutil.copytree(project, home, dirs_exist_ok=True)
    for example in examples:
        words = [stand_in(word, example.words) for word in example.words]
        with suppress(click.exceptions.Exit):
            if not can_be_run(words, context := parsed(words)):
                continue
            provide(context)
        piped = Path("logs/runs.jsonl").read_bytes() if example.is_piped_to else None
        done = CliRunner().invoke(main, words, input=piped, catch_exceptions=False)
        said = re.match(r"exit (\d)", example.comment)
        expected = [int(said[1])] if said else [0, 1] if "--fail-on" in words else [0]
        assert done.exit_code in expected, f"misstep {' '.join(words)}\n{done.output}"
        if example.output:
            Path(example.output).write_text(done.stdout, encoding="utf-8")


@every_page
def test_the_commands_in_prose_and_in_ci_files_exist(text):
    for example in (example for block in blocks(text, "yaml") for example in commands_in(block)):
        parsed(example.words)
    known = {context.command_path: context for context in contexts()}
    for names, options in named_in_prose(text):
        paths = (" ".join(["misstep", *names[:length]]) for length in (2, 1))
        context = next((known[path] for path in paths if path in known), None)
        assert context, f"there is no command `misstep {names[0]}`"
        assert not isinstance(context.command, click.Group) or context.command_path.split()[1:] == names
        assert set(options) <= {name for each in context.command.get_params(context) for name in each.opts}, names


@every_page
def test_python_runs_and_settings_load(text, home):
    for block in blocks(text, "python"):
        exec(block, {"__name__": "example"})
    for block in blocks(text, "toml"):
        if "project" not in tomllib.loads(block):
            (home / "misstep.toml").write_text(block, encoding="utf-8")
            Examiner(load_settings())


def test_the_example_export_can_be_imported(rows, home):
    text = (ROOT / "docs/json.md").read_text(encoding="utf-8")
    (home / "reviews.jsonl").write_text(blocks(text, "json")[0], encoding="utf-8")
    library.scan(
        json.loads(blocks((ROOT / "docs/native-trace.md").read_text(encoding="utf-8"), "json")[0]), store=STORE
    )
    (done,) = rows("store", "import", "reviews.jsonl", "--strict")
    assert (done["labels"], done["decisions"]) == (1, 1)


def test_only_what_needs_something_from_outside_is_left_unrun():
    def runs(line):
        (example,) = commands_in(line)
        return can_be_run(example.words, parsed(example.words))

    assert runs("misstep modes confirm a") and runs("misstep replay c --target python:misstep.demo.agent:faulty")
    for line in ("serve", "scan a --watch", "judge --model openai:m", "replay c --target cmd:x", "pull coval --run r"):
        assert not runs(f"misstep {line}")
    for line in ("judge --modle openai:m", "pull coval --rnu r", "store forgte", "prove a"):
        with pytest.raises(click.UsageError):
            runs(f"misstep {line}")
