"""The recording in the review app."""

from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import soundfile
from playwright.sync_api import expect


@pytest.fixture
def app(sides, misstep, serve):
    soundfile.write("c1.wav", sides, 8000)
    misstep("attach", "c1.wav")
    return serve()


def test_the_sound_is_served_whole_or_by_range(app):
    def fetch(trace, **headers):
        with closing(HTTPConnection(urlsplit(app.url).netloc)) as connection:
            connection.request("GET", f"/recording?id={trace}", headers=headers)
            reply = connection.getresponse()
            return reply.status, reply.headers["content-range"], reply.read()

    status, _, whole = fetch("c1")
    assert (status, whole[:4]) == (200, b"OggS")
    assert fetch("c1", range="bytes=10-19") == (206, f"bytes 10-19/{len(whole)}", whole[10:20])
    assert fetch("c1", range="bytes=-7")[2] == whole[-7:]
    assert fetch("c1", range=f"bytes={len(whole)}-") == (416, f"bytes */{len(whole)}", b"")
    assert fetch("c2")[0] == 404


def test_it_plays_from_the_cited_moment_and_the_queue_stays_blind(app, page, slow_call):
    def played_from():
        player = page.locator("#player")
        expect(player).to_have_js_property("paused", False)
        expect(player).to_have_js_property("played.length", 1, timeout=20_000)
        return player.evaluate("audio => audio.played.start(0)")

    page.goto(f"{app.url}trace?id=c1&step=0")
    page.locator(".remark a.play").click()
    assert played_from() == pytest.approx(slow_call.events[0].start - 1.5, abs=0.2)

    page.context.add_cookies([{"name": "misstep_reviewer", "value": "ana", "url": app.url}])
    page.goto(f"{app.url}review?id=c1")
    assert [word for word in ("slow", "cited", "seconds") if word in page.content()] == []
    page.locator("#s1").focus()
    page.keyboard.press("a")
    assert played_from() == pytest.approx(float(page.locator("#s1 a.play").get_attribute("data-play")), abs=0.05)
    assert played_from() > 3
