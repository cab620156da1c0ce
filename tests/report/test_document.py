import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

import misstep
from misstep.demo.runner import record_runs
from tests.builder import good_refund, run, say, use, user
from tests.checks.twins import TWINS
from tests.core.test_masking import SECRET

MARKUP = "<img src=x onerror=document.title=1><script>document.title=1</script> ![a](b) [c](d)"


def hostile(name):
    failed = use("issue_refund", f"Error: {MARKUP} sk-{SECRET}")
    return run(
        user("Refund it. I'm ana@example.com."), failed, say(f"I've refunded it {MARKUP} for ana@example.com."), id=name
    )


@pytest.fixture
def report(home, save):
    def write(traces, name, **options):
        misstep.scan(save(*traces), store="s.db")
        misstep.write_report(name, store="s.db", **options)
        return (home / name).read_text(encoding="utf-8")

    return write


@pytest.mark.parametrize("name", ["r.html", "r.md"])
def test_the_report_states_its_method_and_masks(report, name):
    traces = [hostile("a@example.com"), hostile("b@example.com"), {"messages": 1}]
    text = report(traces, name)
    for stated in (
        "not failure rates",
        "What was read",
        "runs.jsonl",
        "should be a list",
        "What was not assessed",
        "No tool list",
    ):
        assert stated in text
    assert SECRET not in text
    assert "example.com" in text
    assert "example.com" not in report(traces, name, redact=True)


@pytest.mark.parametrize("name", ["r.html", "r.md"])
@pytest.mark.parametrize(
    "traces", [[good_refund()], [run(), *(twins.failing for twins in TWINS)]], ids=["clean", "every check"]
)
def test_any_result_can_be_reported(report, name, traces):
    text = report(traces, name)
    found = misstep.survey(store="s.db")
    assert text.count("Fix") >= len(found.modes + found.one_offs + found.test_faults)
    assert ("No recurring failure" in text) == (not found.modes)


def test_markup_in_a_trace_stays_text_in_markdown(report):
    page = MarkdownIt().render(report([hostile(MARKUP), hostile("b")], "r.md"))
    assert "&lt;script&gt;" in page
    assert not any(tag in page for tag in ("<img", "<script", "<a "))


def test_the_page_in_a_browser(report, home, chromium):
    report([*record_runs(), hostile(MARKUP), hostile("b")], "r.html")
    modes = misstep.survey(store="s.db").modes
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 400, "height": 800})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((home / "r.html").as_uri())
        assert requests == [(home / "r.html").as_uri()]
        assert page.locator("img, script").count() == 0
        assert MARKUP in page.locator("main").text_content()
        assert page.locator(".bar").count() == page.locator("article").count() == len(modes)
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        page.locator(".chart a").last.click()
        assert page.locator(":target details[open] .root mark").inner_text() == modes[-1].evidence[0].quote
