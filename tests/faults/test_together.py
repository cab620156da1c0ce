import sqlite3
from contextlib import closing
from pathlib import Path

from misstep.store.database import store_path
from tests.builder import false_refund
from tests.live.conftest import eventually, serve, start  # noqa: F401
from tests.live.traffic import encoded, spans_of
from tests.scanning.inputs import runs


def test_scan_serve_and_label_at_once_on_one_store(serve, start, misstep, save, rows):  # noqa: F811
    first = runs()
    misstep("scan", save(*first))
    Path("sheet.csv").write_text("trace,reviewer,verdict\n" + "".join(f"{run['id']},bo,pass\n" for run in first[:30]))
    server = serve("--quiet-for", "0")
    others = [start("scan", save(*runs(5, first=1), name="later.jsonl")), start("label", "sheet.csv")]
    sent = 0
    while sent < 5 or (sent < len(first) and any(each.process.poll() is None for each in others)):
        eventually(lambda sent=sent: server.send(encoded(spans_of(false_refund(f"L-{sent}")))).status == 200)
        label = server.send(
            f"id={first[sent]['id']}&verdict=unsure", "text/plain", "/label", cookie="misstep_reviewer=ana"
        )
        assert (label.status < 400, server.send(None, path="/", method="GET").status) == (True, 200), label.body
        sent += 1
    assert [each.process.wait() for each in others] == [0, 0], [each.said() for each in others]
    eventually(lambda: not rows("store", "info")[0]["waiting"])
    assert [(info["runs"], info["labels"]) for info in rows("store", "info")] == [(720 + sent, 30 + sent)]
    assert "Traceback" not in server.said()
    with closing(sqlite3.connect(store_path())) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
