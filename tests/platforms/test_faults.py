"""Each fault ends in a retry or a clear message, what was pulled is kept, and the key goes nowhere."""

import logging
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from typing import NamedTuple

import httpx2
import jsonschema_rs
import pytest

from misstep.platforms.client import TRIES
from tests.platforms.coval import WORKSPACE, name_of
from tests.platforms.server import KEY, Platform, broken_off, dropped, expired, html, status


class Service(NamedTuple):
    server: Platform
    command: list[str]
    listing: str
    rows: str
    token: str

    def same_token(self, exchange):
        sent = exchange.body["cursor"] if exchange.body else exchange.query["page_token"]
        return {self.rows: [], self.token: sent}


@pytest.fixture(params=["coval", "braintrust"])
def service(request):
    server, command = request.getfixturevalue(request.param), ["pull", request.param]
    if request.param == "coval":
        return Service(
            server, [*command, "--run", "run1"], r"simulated\?", "simulated_conversations", "next_page_token"
        )
    return Service(server, [*command, "--project", "Shop & co"], "/fetch", "events", "cursor")


PASSING = {
    "429": (status(429), "answered 429"),
    "500": (status(500), "answered 500"),
    "an HTML error page": (html(502), "a web page"),
    "an HTML page that claims success": (html(200), "a web page and not JSON"),
    "a dropped connection": (dropped, "the connection to"),
    "a reply that breaks off": (broken_off, "the connection to"),
}
LASTING = {
    "an expired key": (expired, "_API_KEY is wrong or has expired"),
    "no access": (status(403), "Check what the key in"),
    "another API": (lambda exchange: exchange.send(200, {"items": []}), "reply has no usable"),
    "a long Retry-After": (status(429, Retry_After=3600), "left for 3,600 s"),
}


def test_passing_faults_are_retried(service, misstep, rows, waits):
    faults = [
        service.server.fail(page, behaviour, times=1)
        for page, (behaviour, _) in zip(
            [service.listing] * 3 + ["page_token|cursor"] * 3, PASSING.values(), strict=True
        )
    ]
    misstep(*service.command)
    assert [each.struck for each in faults] == [1] * 6
    assert len(rows("traces")) == 7
    assert waits[0] < waits[1] < waits[2] > waits[3]


@pytest.mark.parametrize("name", [*PASSING, *LASTING, "a repeated token", "empty pages without end"])
def test_a_fault_on_the_second_page_keeps_the_first_and_the_pull_resumes(service, misstep, rows, name):
    def endless(exchange):
        exchange.send(200, {service.rows: [], service.token: f"empty {len(service.server.seen)}"})

    own = {
        "a repeated token": (
            lambda exchange: exchange.send(200, service.same_token(exchange)),
            "same page token twice",
        ),
        "empty pages without end": (endless, "pages in a row with nothing new"),
    }
    behaviour, message = (PASSING | LASTING | own)[name]
    fault = service.server.fail(service.listing, behaviour, after=1)
    done = misstep(*service.command, "--json", code=2)
    assert message in done.stderr and "3 so far, is scanned and kept" in done.stderr
    assert done.stdout == "" and KEY not in done.stderr and "<h1>" not in done.stderr
    assert fault.struck == (TRIES if name in PASSING else 20 if behaviour is endless else 1)
    assert len(rows("traces")) == 3
    assert "that did not finish" in " ".join(rows("profile")[0]["notes"])

    service.server.faults.clear()
    misstep(*service.command)
    assert len(service.server.asked(rf'{name_of(6)} |/fetch {{"limit":100}}')) == 1
    assert len(rows("traces")) == 7
    assert "pull" not in " ".join(rows("profile")[0]["notes"])


def test_an_empty_page_is_not_the_end(service, misstep, rows):
    def empty(exchange):
        token = "at 0" if exchange.body else "a+b/0"
        service.server.tokens = [(0, exchange.route, exchange.query.get("filter"))]
        exchange.send(200, {service.rows: [], service.token: token})

    service.server.fail(service.listing, empty, times=1)
    misstep(*service.command)
    assert len(rows("traces")) == 7


def test_retry_after_is_honoured_in_seconds_and_as_a_date(braintrust, misstep, waits):
    braintrust.fail("/fetch", status(429, Retry_After=7), times=1)
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    braintrust.fail("/fetch", status(503, Retry_After=later), times=1)
    assert "Trying again in 7 s" in misstep("pull", "braintrust", "--project", "Shop & co").stderr
    assert waits[0] == 7 and 30 < waits[1] <= 100


def test_a_wrong_key_leaves_nothing_behind(service, misstep, monkeypatch, home):
    for name in ("COVAL_API_KEY", "BRAINTRUST_API_KEY"):
        monkeypatch.setenv(name, "another-key")
    assert "is wrong or has expired" in misstep(*service.command, code=2).stderr
    assert len(service.server.seen) == 1 and list(home.iterdir()) == []


@pytest.mark.parametrize(("key", "why"), [("", "is not set"), (f"{KEY}\nX: y", "line break"), (f"é{KEY}", "not ASCII")])
def test_a_key_that_cannot_be_sent_is_not_quoted(coval, misstep, monkeypatch, key, why):
    monkeypatch.setenv("COVAL_API_KEY", key)
    said = misstep("pull", "coval", "--simulated", code=2).stderr
    assert why in said and KEY not in said and not coval.seen


def test_a_failed_rerun_takes_nothing_from_a_whole_pull(service, misstep, rows):
    misstep(*service.command)
    service.server.fail(service.listing, expired, after=1)
    misstep(*service.command, code=2)
    assert len(rows("traces")) == 7
    assert "pull" not in " ".join(rows("profile")[0]["notes"])


def test_a_redirect_does_not_take_the_key_along(service, bystander, misstep):
    bystander.fail("", status(401))
    service.server.fail(
        service.listing, status(302, Location=f"{bystander.url}/moved", Set_Cookie=f"key={KEY}; Path=/")
    )
    assert "where the key is not sent" in misstep(*service.command, code=2).stderr
    (followed,) = bystander.seen
    assert KEY not in str(followed.headers) and WORKSPACE not in str(followed.headers)


def test_a_redirect_that_holds_the_key_is_not_followed(service, bystander, misstep):
    service.server.fail(service.listing, status(302, Location=f"{bystander.url}/moved?key={KEY}"))
    said = misstep(*service.command, code=2).stderr
    assert "It was not opened" in said and KEY not in said and not bystander.seen


def test_a_large_page_may_be_handed_over_at_a_presigned_address(braintrust, bystander, misstep, rows):
    def hand_over(exchange):
        reply = braintrust.answer(exchange)
        bystander.fail("", lambda other: other.send(*reply), times=1)
        exchange.send(303, "", Location=f"{bystander.url}/result?signature=1")

    braintrust.fail("/fetch", hand_over, times=1)
    misstep("pull", "braintrust", "--project", "Shop & co")
    assert len(rows("traces")) == 7 and len(bystander.seen) == 1


def test_a_key_that_is_echoed_reaches_no_file_store_or_log(coval, misstep, rows, caplog):
    coval.conversations["simulated"][0]["transcript"][0]["content"] = f"I was told {KEY} today."
    with caplog.at_level(logging.DEBUG):
        misstep("pull", "coval", "--simulated")
    assert caplog.text and KEY not in caplog.text
    assert "I was told [secret] today" in misstep("show", name_of(0), "--json").stdout


def test_a_key_for_loopback_does_not_go_through_a_proxy(coval, bystander, misstep, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", bystander.url)
    misstep("pull", "coval", "--simulated", "--limit", "1")
    assert not bystander.seen


def test_the_servers_refuse_a_page_without_its_header_or_filter(coval):
    with httpx2.Client(base_url=f"{coval.url}/v1/conversations", trust_env=False) as http:
        key, query = {"x-api-key": KEY}, {"page_size": 2, "order_by": "-create_time"}
        headers, narrowed = key | {"X-Coval-Workspace-Id": WORKSPACE}, {"filter": 'run_id="run1"'}
        query["page_token"] = http.get("simulated", params=query | narrowed, headers=headers).json()["next_page_token"]
        tries = [(query | narrowed, headers), (query, headers), (query | narrowed, key)]
        assert [http.get("simulated", params=p, headers=h).status_code for p, h in tries] == [200, 400, 403]


def test_the_servers_cannot_give_what_the_schemas_forbid(coval_schemas, braintrust_schemas):
    with pytest.raises(jsonschema_rs.ValidationError, match="required"):
        coval_schemas.check(
            "$defs/CovalUploadedConversationsAPIGetUploadedConversationResponse", {"uploaded_conversation": {}}
        )
    with pytest.raises(jsonschema_rs.ValidationError, match="required"):
        braintrust_schemas.check("components/schemas/FetchProjectLogsEventsResponse", {"events": [{"id": "a"}]})
