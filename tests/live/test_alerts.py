from misstep.live import classifier
from tests.builder import broken_promise, false_refund, good_refund, run, say, system, use, user
from tests.live.conftest import eventually
from tests.live.traffic import id_of, spans_of
from tests.shop import cancellation, with_fault

MODE = "success-claimed-after-issue_refund-failed"


def wrecking(n):
    rules = system("Never call delete_account.")
    return run(rules, user(f"Why is U-{n} slow?"), use("delete_account", {"deleted": True}, id=f"U-{n}"), say("Hm."))


def arrive(live, *runs, after=2):
    live.receive(*map(spans_of, runs))
    live.wait(after)


def events(live):
    return [(alert.event, alert.mode.slug, alert.runs) for alert in live.alerts]


def test_what_fits_no_mode_gathers_into_a_proposal_which_is_announced_once(misstep, save, live_store, rows, hook):
    misstep("scan", save(false_refund("A-1", id="a"), false_refund("A-2", id="b")))
    live = live_store(webhook=hook.url)
    arrive(live, false_refund("A-3"), good_refund(), broken_promise("B-1"))
    assert events(live) == []
    arrive(live, broken_promise("B-2"))
    arrive(live, broken_promise("B-3"))
    (new,) = (mode for mode in rows("modes") if mode["slug"] != MODE)
    assert (events(live), new["status"], new["runs"]) == ([("new_mode", new["slug"], 2)], "proposed", 3)

    restarted = live_store(webhook=hook.url)
    arrive(restarted, broken_promise("B-4"), after=100)
    assert (events(restarted), len(hook.posts)) == ([], 1)


def test_a_fixed_mode_s_return_is_announced_once_for_each_fix(misstep, save, live_store, rows):
    misstep("scan", save(false_refund("A-1", id="a"), false_refund("A-2", id="b")))
    live, from_before = live_store(), spans_of(false_refund("A-3"))
    misstep("modes", "fixed", MODE)
    live.receive(from_before)
    arrive(live, good_refund())
    assert events(live) == []
    for order in ("A-4", "A-5"):
        arrive(live, false_refund(order), after=100)
    assert events(live) == [("mode_returned", MODE, 1)]
    assert (rows("modes")[0]["fixed"]["runs"], rows("modes")[0]["fixed"]["of"]) == (2, 3)
    misstep("modes", "fixed", MODE)
    arrive(live, false_refund("A-6"), after=100)
    assert len(live.alerts) == 2


def test_each_catastrophic_run_is_announced_once_and_a_burst_goes_together(live_store):
    live, (*early, answer, root) = live_store(), spans_of(wrecking(0))
    live.receive([*early, root])
    live.wait()
    live.receive([answer])
    arrive(live, *map(wrecking, range(1, 4)))
    live.wait(70)
    catastrophes = [alert for alert in live.alerts if alert.event == "catastrophic"]
    assert [alert.runs for alert in catastrophes] == [1, 3]
    assert catastrophes[0].traces == [id_of(early)]


def test_a_rejected_mode_raises_nothing(misstep, save, live_store, rows):
    misstep("scan", save(wrecking(0)))
    misstep("modes", "reject", rows("modes")[0]["slug"])
    live = live_store()
    arrive(live, wrecking(1), after=100)
    assert (events(live), len(rows("traces"))) == ([], 2)


def test_a_mined_rule_classifies_live_runs_until_it_is_dropped(misstep, save, live_store, rows):
    misstep("scan", save(*with_fault({"extra": {"force": True}})))
    live, (rule,) = live_store(), rows("rules")

    def modes_of_another(order):
        live.receive(spans := spans_of(cancellation(order, extra={"force": True})))
        live.wait()
        return rows("show", id_of(spans))[0]["modes"]

    assert modes_of_another(90) == [rule["name"]]
    misstep("rules", "accept", rule["name"])
    assert modes_of_another(91) == [rule["name"]]
    misstep("rules", "drop", rule["name"])
    assert (modes_of_another(92), events(live)) == ([], [])


def test_it_learns_again_once_the_store_has_grown(live_store, rows, monkeypatch):
    monkeypatch.setattr(classifier, "_LEAST_SECONDS_BETWEEN_REFITS", 0)
    monkeypatch.setattr(classifier, "_REST_PER_SECOND_OF_REFITTING", 0)
    live, odd = live_store(), cancellation(99, status="pending")
    del odd["messages"][2:4]
    live.receive(spans := spans_of(odd))
    live.wait()
    alone = rows("show", id_of(spans))[0]["risk"]
    arrive(live, *(cancellation(n, status="pending") for n in range(40)))
    eventually(lambda: (live.wait(), rows("show", id_of(spans))[0]["risk"] > alone)[1])


def test_a_failing_webhook_is_tried_again_and_its_address_is_never_shown(live_store, hook):
    live, hook.statuses = live_store(webhook=hook.url), [503, None, 429]
    arrive(live, false_refund("A-1"), false_refund("A-2"))
    for _ in range(5):
        live.wait(700)
    assert (len(hook.posts), len({post["id"] for post in hook.posts}), len(live.alerts)) == (4, 1, 1)
    assert len(live.warnings) == 3
    assert "hush" not in " ".join(live.warnings)


def test_a_redirect_is_not_followed(live_store, hook):
    live, hook.statuses = live_store(webhook=hook.url), [307]
    arrive(live, false_refund("A-1"), false_refund("A-2"))
    live.wait(700)
    assert (len(hook.posts), "a redirect" in live.warnings[0]) == (1, True)


def test_a_tool_s_name_cannot_mention_a_channel(live_store, hook):
    failing = (run(user(f"Refund A-{n}"), use("refund<!channel>", "Error: no"), say("It is refunded.")) for n in "12")
    arrive(live_store(webhook=hook.url), *failing)
    assert "&lt;!channel&gt;" in hook.posts[0]["text"]
