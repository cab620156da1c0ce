import json
import os
import signal
import sys
from pathlib import Path

import pytest

from misstep.core.scope import Scope
from misstep.formats import files, portions
from misstep.live.folder import Folder
from misstep.upkeep.forgetting import forget
from tests.builder import false_refund, good_refund
from tests.formats.story import gen_ai, otlp_of
from tests.live.conftest import eventually
from tests.reviews import STORE
from tests.scanning.inputs import stored
from tests.scanning.test_linked import spans

MODE = "success-claimed-after-issue_refund-failed"


def append(name, text):
    with Path(name).open("a") as file:
        file.write(text)


def test_a_growing_folder_is_read_as_it_grows(start, save, rows, hook):
    save(good_refund(id="old"), name="logs/a.jsonl")
    watcher = start("scan", "logs", "--watch", "--quiet-for", "0.1", "--tag", "t", "--webhook", hook.url, "--json")
    eventually(lambda: "Watching logs" in watcher.said())
    save(false_refund("A-1", id="one"), name="logs/deeper/b.jsonl")
    append("logs/a.jsonl", json.dumps(false_refund("A-2", id="two")) + "\n")
    mode = json.loads(watcher.process.stdout.readline())
    assert (mode["slug"], mode["runs"], mode["of"]) == (MODE, 2, 3)
    assert eventually(lambda: hook.posts)[0]["event"] == "new_mode"

    root, *rest = otlp_of(gen_ai)
    save(root, *rest[2:4], name="logs/spans-1.jsonl")
    eventually(lambda: len(rows("traces")) == 4)
    save(*rest[:2], *rest[4:], name="logs/spans-2.jsonl")
    append("logs/a.jsonl", "{not json\n")
    eventually(lambda: "logs/a.jsonl:3" in watcher.said() and rows("show", "abab")[0]["steps"] == 7)
    assert len(rows("traces", "--tag", "t")) == 4

    watcher.process.send_signal(signal.SIGINT)
    assert watcher.process.wait() == 0
    assert len(hook.posts) == 1


def test_it_may_start_on_an_empty_folder_that_holds_its_store(start, save, home):
    (home / "logs").mkdir()
    watcher = start("scan", "logs", "--watch", "--quiet-for", "0", "--store", "logs/s.db")
    eventually(lambda: "Watching logs" in watcher.said())
    save(false_refund(), good_refund(), name="logs/.new")
    (home / "logs/.new").rename(os.fsdecode(b"logs/caf\xe9.jsonl") if sys.platform == "linux" else "logs/a.jsonl")
    assert f"2 runs read: 1 in {MODE}" in watcher.process.stdout.readline().decode()
    assert "warning" not in watcher.said()


def test_a_file_is_read_once_it_rests_or_has_been_busy_for_long(save):
    name = save(good_refund(), name="logs/a.jsonl")
    folder = Folder(["logs"], 2, Path("store.db"))
    assert folder.changes(0) is None
    for second in range(1, 6):
        append(name, "x")
        assert folder.changes(second) is None
    append(name, "x")
    assert folder.changes(6) == ([name], {name})
    assert folder.changes(7) is None
    assert folder.changes(8) == ([name], set())
    assert folder.changes(99) is None


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-", "--watch"], "- is neither"),
        (["nowhere", "--watch"], "nowhere is neither"),
        ([".", "--watch", "--sample", "3"], "input that ends"),
        ([".", "--watch", "--format", "chatt"], "is not a format"),
        ([".", "--webhook", "http://127.0.0.1:9/"], "needs --watch"),
    ],
)
def test_what_cannot_be_watched_is_refused(misstep, arguments, words):
    assert words in misstep("scan", *arguments, code=2).stderr


def test_runs_that_lack_the_score_are_kept(start, save, home, rows):
    (home / "logs").mkdir()
    watcher = start("scan", "logs", "--watch", "--quiet-for", "0", "--score", "tone")
    eventually(lambda: "Watching logs" in watcher.said())
    Path(save(false_refund(id="ungraded"))).rename("logs/a.jsonl")
    eventually(lambda: "no run has the score tone" in watcher.said())
    assert eventually(lambda: rows("store", "info")[0]["runs"]) == 1


def test_it_parses_only_what_has_changed_and_brings_back_nothing_that_was_forgotten(save, misstep, rows, monkeypatch):
    parsed, records, read = [], files.Files.records, portions._read
    monkeypatch.setattr(files.Files, "records", lambda self, name: (parsed.append(name), records(self, name))[1])
    monkeypatch.setattr(portions, "_read", lambda name, *rest: (parsed.append(name), read(name, *rest))[1])
    for number in range(5):
        save(*spans(number), name=f"logs/{number}.jsonl")
    save(good_refund(), name="logs/twin.jsonl")
    save(*spans(5)[4:], name="logs/early.jsonl")
    os.utime("logs/early.jsonl", (0, 0))

    def steps():
        """One is taken each time that the watch has read all there is."""
        parsed.clear()
        save(*spans(5)[:4], name="logs/late.jsonl")
        yield
        assert set(parsed) == {"logs/early.jsonl", "logs/late.jsonl"}
        assert [len(run.messages) for run in stored(STORE)[:6]] == [7] * 6
        parsed.clear()
        save(good_refund(), name="logs/twin2.jsonl")
        yield
        assert (parsed, len(stored(STORE))) == (["logs/twin2.jsonl"], 8)
        forget(Scope())
        parsed.clear()
        save(*spans(6), name="logs/6.jsonl")
        yield
        assert (set(parsed), len(stored(STORE))) == ({"logs/6.jsonl"}, 1)
        raise KeyboardInterrupt

    script, look = steps(), Folder.changes
    monkeypatch.setattr(Folder, "changes", lambda folder, now: next(script) or look(folder, now))
    misstep("scan", "logs", "--watch", "--quiet-for", "0")
    assert len(rows("traces")) == 1
