"""Keep this release's store, cases, settings and export, for every later release to open.

    python -m tests.compat.make_release

It needs espeak-ng. Once a version is released its folder is never made again, so `--again` is only for before that.
"""

import json
import lzma
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

import msgspec
import soundfile

import misstep
from benchmarks.calls import DEVELOPMENT, synthesise
from misstep.core.rulefile import _KEYS
from misstep.core.settings import Settings, load_settings
from misstep.modes.opening import existing_store
from tests.builder import false_refund
from tests.compat import project
from tests.compat.contents import RELEASES, STORE, contents, paths_in
from tests.compat.platforms import fake_platforms
from tests.live.conftest import LiveStore
from tests.live.traffic import spans_of

LIVE = {"service.name": "live"}
SETTINGS = {
    "misstep.toml": """\
[scan]
strict_approval = true
min_runs = 3
disabled_checks = ["guessed_year"]
rule_files = ["more-rules.toml"]

[tools]
allowed = ["get_*", "issue_refund"]
required = ["get_order"]
forbidden = ["get_card_number"]
effects = { issue_refund = "external_send", "crm_*" = "internal_update" }

[output]
schema = "answer.schema.json"
required_fields = ["order.id"]

[profile.weights]
loud = 2
partial = 3
silent = 5
catastrophic = 20
unclassified = 4

[review]
link = "https://traces.example.com/runs/{id}"

[voice]
slow_response = 1.5
long_silence = 4
talk_over = 0.6
ignored_interruption = 1.2
backchannel = 0.7

[[rules]]
name = "any-refund"
when = 'call.name == "issue_refund"'
title = "Makes a refund"
fix = "Leave refunds to a person."
side = "harness"
impact = "partial"
standing = "note"
""",
    "more-rules.toml": """[[rules]]\nname = "says-processed"\nwhen = 'reply.text.contains("processed")'\n""",
    "answer.schema.json": '{"type": "object", "required": ["order"]}\n',
}


def unused_keys(section, default, path=""):
    for name in section.__struct_fields__:
        value, usual = getattr(section, name), getattr(default, name)
        if isinstance(value, msgspec.Struct):
            yield from unused_keys(value, usual, f"{path}{name}.")
        elif value == usual:
            yield path + name


def write_settings():
    Path("settings").mkdir()
    for name, text in SETTINGS.items():
        Path("settings", name).write_text(text, encoding="utf-8")
    unused = [*unused_keys(load_settings("settings/misstep.toml"), Settings())]
    if unused := unused + [f"rules.{key}" for key in _KEYS if f"\n{key} = " not in SETTINGS["misstep.toml"]]:
        sys.exit(f"Add these to SETTINGS in {__file__}: {', '.join(unused)}")


def write_call():
    """Only its start, since the store keeps 5 kB for each second."""
    call = synthesise(DEVELOPMENT, 5, [], turns=1)
    run = {"id": "call", "agent": "phone", "messages": call.trace["messages"][:2]}
    Path("call.jsonl").write_text(json.dumps(run) + "\n", encoding="utf-8")
    samples, rate = soundfile.read(BytesIO(call.wav))
    soundfile.write("call.ogg", samples[: int(6.5 * rate)], rate, subtype="OPUS", compression_level=0.99)


def fill_store():
    Path("runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in project.graded()) + "{cut", "utf-8")
    misstep.scan("runs.jsonl", store=STORE, tag="v1")
    misstep.scan([*project.ungraded(), "call.jsonl"], store=STORE)
    misstep.attach("call.ogg")
    with fake_platforms():
        misstep.pull_coval("simulated", limit=2)
    project.review(STORE)
    misstep.judge_traces("t0-0", "t1-0", model=project.READER)
    misstep.prove(project.REFUND, target=project.FAULTY)
    misstep.freeze(project.REFUND, project.CANCEL, to="cases", per_mode=2)
    with existing_store(STORE) as held:
        desk = LiveStore(held)
        desk.now = datetime(2026, 4, 1, tzinfo=UTC).timestamp()
        desk.receive(spans_of(false_refund("A-8001"), **LIVE))
        desk.wait()
        desk.receive(spans_of(false_refund("A-8002"), **LIVE))
    misstep.judge_traces("t4-0", model="agent")


def make(folder):
    write_settings()
    write_call()
    fill_store()
    misstep.export_reviews("reviews.jsonl")
    with closing(sqlite3.connect(STORE)) as database:
        database.execute("VACUUM")
    Path("contents.json").write_text(json.dumps(contents(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    if found := paths_in(Path(), [str(Path.cwd()), str(RELEASES.parents[2]), sys.prefix]):
        sys.exit(f"This machine's paths are in: {', '.join(found)}")
    Path("store.db.xz").write_bytes(lzma.compress(Path(STORE).read_bytes(), preset=9 | lzma.PRESET_EXTREME))

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name in ("settings", "cases", "store.db.xz", "reviews.jsonl", "contents.json", "call.jsonl", "call.ogg"):
        shutil.move(name, folder)
    print(f"Wrote {folder}. Its store takes {(folder / 'store.db.xz').stat().st_size / 1000:.0f} kB.")


if __name__ == "__main__":
    release = RELEASES / misstep.__version__
    if release.exists() and "--again" not in sys.argv:
        sys.exit(f"{release} exists. If that version has not been released, give --again.")
    os.environ.pop("MISSTEP_STORE", None)
    with tempfile.TemporaryDirectory() as place, chdir(place):
        make(release)
