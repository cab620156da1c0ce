"""What a person enters in the app is what it shows and what it saves. In a real Chromium."""

import re

import pytest
from playwright.sync_api import expect

import misstep as library
from tests.builder import false_refund, run, say, use, user
from tests.reviews import PROMISE, REFUND, label, mixed, scan
from tests.web.browsing import activate, keys, sign_in

LAPTOP, PHONE = {"width": 1366, "height": 680}, {"width": 375, "height": 700}
BROKEN_WORDS = """() => {
  const broken = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    // A longer string, such as a slug, may have to break.
    for (const word of texts.currentNode.data.matchAll(/(?<![^\\s-])\\w{2,14}(?![^\\s.,:-])/g)) {
      const range = document.createRange();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => Math.round(box.top))).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


@pytest.fixture
def app(serve, page):
    """Ana is at the first run of a sample, on a small laptop."""
    scan(mixed(clean=12, refunds=4, promises=4), tag="v1")
    library.sample(8, mix=(1, 0, 0))
    page.set_viewport_size(LAPTOP)
    sign_in(page, started := serve())
    return started


def shown(page):
    fields = "['verdict', 'impact', 'step', 'mode', 'note']"
    return tuple(page.evaluate(f"{fields}.map((name) => document.forms.answer.elements[name].value)"))


def saved(trace):
    (only,) = library.show(trace).assessment.review.labels
    return only.verdict, only.impact, only.step, only.mode, only.note


def press(page, pressed):
    for key in pressed:
        page.keyboard.press(key)


def test_no_detail_changes_the_verdict_and_every_detail_is_saved(app, page):
    verdicts = {"t": "harness_error", "p": "pass", "b": "bad_item", "u": "unsure", "f": "genuine"}
    for key, verdict in verdicts.items():
        trace = page.inner_text("#trace-id")
        press(page, f"{key}jjr2m")
        page.keyboard.type(f"Mode {key}")
        page.get_by_label("Note").fill("Seen.")
        assert shown(page) == (verdict, "partial", "1", f"Mode {key}", "Seen.")
        keys(page, "Enter")
        assert saved(trace) == (verdict, "partial", 1, f"mode-{key}", "Seen.")
    survey = library.survey()
    assert [mode.title for mode in survey.test_faults] == ["Mode t"]
    assert [mode.title for mode in (*survey.modes, *survey.one_offs) if mode.kind == "labelled"] == ["Mode f"]


def test_a_detail_with_no_verdict_says_that_it_chose_one_and_an_impact_can_be_taken_back(app, page):
    trace = page.inner_text("#trace-id")
    press(page, ["m", "Escape"])
    assert shown(page)[0] == ""
    press(page, "4")
    expect(page.get_by_role("status")).to_contain_text("Failed is chosen")
    keys(page, "0", "Enter")
    assert saved(trace) == ("genuine", None, None, None, None)


def test_a_test_fault_is_offered_the_tests_modes_and_never_counts_in_the_agents(app, page):
    label({"ok-0": {"verdict": "test fault", "mode": "Sandbox was down"}}, "bo")
    page.goto(f"{app.url}trace?id=bad-refund-0")
    press(page, "t")
    expect(page.locator("#mode-names option")).to_have_attribute("value", "Sandbox was down")
    page.get_by_label("Mode").fill("Claims success after issue_refund failed")
    keys(page, "Enter")
    assert saved("bad-refund-0") == ("harness_error", None, None, REFUND, None)
    expect(page.get_by_role("status")).to_contain_text("does not count in that mode")
    assert {mode.slug: mode.runs for mode in library.survey().modes} == {REFUND: 3, PROMISE: 4}
    page.get_by_label("Mode").fill("Sandbox was down")
    keys(page, "Enter")
    activate(page, "link", "Modes")
    expect(page.locator("h1")).to_have_text("2 failure modes in 20 runs")
    page.goto(f"{app.url}modes/sandbox-was-down")
    expect(page.locator("main")).to_contain_text(re.compile("fault of the test.*2 of 20", re.DOTALL))


def test_the_buttons_and_every_refusal_are_in_sight(app, page):
    for name in ("Save", "Skip"):
        expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Note")).to_be_in_viewport(ratio=1)
    page.goto(f"{app.url}trace?id=bad-refund-0")
    expect(page.get_by_role("button", name="Save")).to_be_in_viewport(ratio=1)
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        for path in ("review", "trace?id=bad-refund-0"):
            page.goto(app.url + path)
            page.keyboard.press("Enter")
            expect(page.get_by_text("Choose a verdict.")).to_be_in_viewport(ratio=0.99)
        page.goto(app.url)
        page.get_by_role("checkbox").first.check()
        page.get_by_role("button", name="Merge").click()
        expect(page.get_by_text("Choose the mode to merge into.")).to_be_in_viewport(ratio=0.99)


def test_a_skip_is_recorded_with_its_note_and_counts_as_undecided(app, page):
    for _ in range(6):
        keys(page, "p", "Enter")
    before, first = library.profile()[0], page.inner_text("#trace-id")
    page.get_by_label("Note").fill("Too hard to tell.")
    keys(page, "Escape", "s")
    keys(page, "s")
    expect(page.locator("h1")).to_have_text("Only skipped runs are left")
    (after,) = library.profile()
    assert (before.unsure, after.unsure, after.effective_n, library.show(first).assessment.review) == (0, 2, 6, None)
    assert after.failure_rate.high > before.failure_rate.high
    assert "The 2 skipped count as undecided" in after.notes[0]
    assert "Ana skipped it. Too hard to tell." in app.ask(f"/trace?id={first}", reviewer="bo").text
    assert app.ask("/traces?show=skipped").text.count('<tr class="run">') == 2
    assert f'id="trace-id">{first}<' in app.ask("/review", reviewer="bo").text
    activate(page, "link", first)
    keys(page, "p", "Enter")
    assert (saved(first)[-1], library.profile()[0].unsure) == ("Too hard to tell.", 1)
    expect(page.locator("#skipped a code")).to_have_count(1)


def test_back_returns_to_each_earlier_run_with_its_answer(app, page):
    seen = []
    for pressed in (("f", "3", "Enter"), ("s",), ("p", "Enter")):
        seen.append(page.inner_text("#trace-id"))
        keys(page, *pressed)
    for trace, verdict in zip(seen[::-1], ("pass", "", "genuine"), strict=True):
        page.go_back()
        expect(page.locator("#trace-id")).to_have_text(trace)
        assert shown(page)[0] == verdict
    keys(page, "1", "Enter")
    assert saved(seen[0])[:2] == ("genuine", "loud")


def test_what_is_not_yet_saved_outlasts_other_pages_and_a_run_that_grows(app, page):
    page.goto(f"{app.url}trace?id=bad-refund-0")
    press(page, "pn")
    page.keyboard.type("Half a thought")
    keys(page, "Escape", "g", "m")
    page.go_back()
    assert shown(page) == ("pass", "", "", "", "Half a thought")
    expect(page.get_by_role("status")).to_contain_text("Not saved yet")
    scan([run(library.show("bad-refund-0").trace.messages, user("Thanks."), say("Bye."), id="bad-refund-0")])
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("has changed since you opened it")
    page.reload()
    keys(page, "Enter")
    assert saved("bad-refund-0") == ("pass", None, None, None, "Half a thought")
    expect(page.get_by_role("status")).to_have_text("This is your saved label.")


def test_every_page_says_failed_and_names_a_mode_by_its_title(app, page):
    label({"bad-refund-0": {"verdict": "genuine", "mode": REFUND}, "bad-refund-1": "genuine"}, "Ana")
    label({"bad-refund-0": "pass"}, "bo")
    label({"bad-refund-0": {"verdict": "genuine", "mode": REFUND}}, "cy")
    library.decide_modes("rename", REFUND, title="Phantom refund")
    for path in ("trace?id=bad-refund-0", "traces?show=labelled", "agreement", "review?round=disputed"):
        page.goto(app.url + path)
        text = page.inner_text("main")
        assert ("Phantom refund" in text, REFUND in text, "genuine" in text) == (True, False, False), path
        assert re.search(r"cy: failed|\sfailed\s*$", text, re.MULTILINE), path
    assert shown(page)[3] == "Phantom refund"
    library.decide_modes("rename", REFUND, title="Renamed meanwhile")
    keys(page, "2", "Enter")
    assert library.show("bad-refund-0").assessment.review.labels[-1].mode == REFUND


def test_filters_and_the_place_are_kept_by_every_form(app, page):
    page.goto(f"{app.url}trace?id=ok-1")
    activate(page, "link", "Ana")
    keys(page, "Enter")
    expect(page.locator("h1")).to_have_text("ok-1")
    page.goto(f"{app.url}modes/{REFUND}?tag=v1&since=2020-01-01T10:30")
    activate(page, "button", "Confirm")
    page.get_by_role("searchbox").fill("refund")
    keys(page, "Enter")
    activate(page, "button", "Search")
    expect(page.get_by_label("Tag")).to_have_value("v1")
    expect(page.get_by_label("From")).to_have_value("2020-01-01T10:30")
    page.goto(app.url)
    page.locator("#proposed input").press("Space")
    page.keyboard.press("Enter")
    activate(page, "link", "Traces")
    assert {mode.slug: mode.status for mode in library.survey().modes} == {REFUND: "confirmed", PROMISE: "proposed"}


def test_no_word_is_broken_in_two_on_a_phone(serve, page, misstep, home):
    scan(mixed(clean=6, agent="customer-support-assistant", outcome="fail"), tag="v1")
    wiped = run(user("Tidy up."), use("bash", "", command="rm -rf /data"), say("Done."), agent="b", outcome="fail")
    scan([wiped, false_refund(agent="b", outcome="pass")], tag="v2")
    label({"bad-refund-0": "genuine", "bad-refund-1": "genuine"})
    label({"bad-refund-0": "pass"}, "bo")
    misstep("report", "-o", "report.html")
    paths = ("", f"modes/{REFUND}", "traces", "trace?id=ok-0", "agreement", "profile", "profile?earlier=v1&later=v2")
    url = serve().url
    page.set_viewport_size(PHONE)
    for address in ((home / "report.html").as_uri(), *(url + path for path in paths)):
        page.goto(address)
        assert (page.evaluate(BROKEN_WORDS), page.evaluate("document.documentElement.scrollWidth")) == ([], 375), (
            address
        )
