"""What is learned from one agent stays with it, and only runs of one task are compared."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import misstep as library
from misstep.demo.runner import record_runs
from tests.builder import false_refund, run, say, system, tool, use, user
from tests.shop import cancellation, with_fault

TRADES = {
    "library": ("find_title", "lend_copy", "You look after the loans desk of a town library and help its readers."),
    "garage": ("check_vehicle", "book_service", "Arrange workshop visits for the drivers who ring this small garage."),
    "clinic": ("get_patient", "move_appointment", "Reception at a dental practice: keep the diary, be brief, be kind."),
}
LONG = (
    "You answer for a regional rail operator. Passengers write about tickets, seats, delays and lost property. Always "
    "check the booking before changing anything, quote prices including fees, never promise compensation, and hand "
    "complaints about staff to a supervisor. Keep replies short, polite and free of jargon."
)


def runs_of(trade, seed=0, *, tasks=8, graded=True, prompted=True, **fields):
    """Task ids are the same in every trade. One trial of each forces the write and fails, as do a few others."""
    read, write, prompt = TRADES[trade]
    draw, made = random.Random(seed), []
    for task in range(tasks):
        for trial in range(4):
            record, is_forced = f"{trade[:3].upper()}-{7000 + task}", trial == task % 4
            steps = [
                use(read, {"id": record, "state": "open"}, record_id=record) if draw.random() < 0.95 else [],
                use(write, {"done": True}, record_id=record, **({"force": True} if is_forced else {})),
                say("" if draw.random() < 0.04 else f"That is arranged for {record}."),
            ]
            outcome = {"outcome": "fail" if is_forced or draw.random() < 0.1 else "pass"} if graded else {}
            asked = user(f"{' '.join(prompt.split()[-5:])} Please {write.replace('_', ' ')} {record}.")
            about = {"id": f"{trade}-{task}-{trial}", "task": f"t{task}", **outcome, **fields}
            made.append(run([system(prompt)] * prompted, asked, steps[0], steps[1], steps[2], **about))
    return made


def said_of(runs, survey):
    """All that a survey says of some of its runs."""
    ids = {each["id"] for each in runs}
    modes = {mode.slug: sorted(ids.intersection(mode.traces)) for mode in survey.modes}
    return {each.id: each for each in survey.traces if each.id in ids}, {k: v for k, v in modes.items() if v}


agents = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 99),
        "tasks": st.integers(2, 12),
        "graded": st.booleans(),
        "prompted": st.booleans(),
        "agent": st.sampled_from([None, "assistant"]),
    }
)


@settings(max_examples=25)
@given(st.permutations(list(TRADES)), agents, agents, st.randoms(use_true_random=False))
def test_another_agents_runs_change_nothing_that_is_said_of_the_first(trades, first, second, order):
    own, other = runs_of(trades[0], **first), runs_of(trades[1], **second)
    mixed = [*own, *other]
    order.shuffle(mixed)
    assert said_of(own, library.scan(mixed)) == said_of(own, library.scan(own))


def test_a_mixed_store_gives_each_agent_the_modes_that_it_gets_alone(misstep, rows, save):
    files = [save(*runs_of(trade, tasks=16, graded=not n), name=f"{trade}.jsonl") for n, trade in enumerate(TRADES)]
    for file in files:
        misstep("scan", file, "--tag", file)
    for file in files:
        misstep("scan", file, "--store", f"{file}.db")
        for command in (["modes", "--all"], ["traces"]):
            assert rows(*command, "--tag", file) == rows(*command, "--store", f"{file}.db"), (file, command)
    assert any(mode["rule"] for mode in rows("modes", "--tag", files[0]))
    assert misstep("scan", *files).stderr.count("The runs are of 3 agents") == 1
    (garage,) = {each["agent_id"] for each in rows("traces", "--tag", files[1])}
    assert len(rows("traces", "--agent", garage)) == 64
    assert len(rows("profile", "--by", "agent_id")) == 3


def test_one_agents_one_off_does_not_join_anothers_mode(misstep, rows, save):
    others = [false_refund(f"A-100{n}", id=f"a{n}", agent="shop") for n in range(2)]
    misstep("scan", save(*others, false_refund(id="b", agent="bank"), run(user("Hi"), say("Hello."), agent="bank")))
    (mode,) = rows("modes")
    assert (mode["runs"], sorted(mode["traces"])) == (2, ["a0", "a1"])
    assert len(rows("traces", "--mode", mode["slug"])) == 2
    assert rows("show", "b")[0]["modes"] == rows("modes", "--agent", "bank") == []
    assert [each["traces"] for each in rows("modes", "--agent", "bank", "--all")] == [["b"]]


@pytest.mark.parametrize("is_exported", [False, True])
def test_an_accepted_mined_rule_stays_with_its_agent(misstep, rows, save, is_exported):
    misstep("scan", save(*runs_of("library", tasks=16), name="library.jsonl"))
    (rule,) = (each for each in rows("rules") if "force" in each["when"])
    misstep("rules", "accept", rule["name"])
    twin = [each | {"id": f"x{each['id']}", "agent": "other"} for each in runs_of("library", graded=False)]
    twin = json.loads(json.dumps(twin).replace(TRADES["library"][2], LONG).replace("find_title", "look_up_ticket"))
    later = [each | {"id": f"y{each['id']}"} for each in runs_of("library", graded=False)]
    if is_exported:
        misstep("store", "export", "-o", "reviews.jsonl")
        Path(".misstep/store.db").unlink()
    misstep("scan", save(*twin, *later))
    if is_exported:
        misstep("store", "import", "reviews.jsonl")
    assert {each["id"][0] for each in rows("traces", "--mode", rule["name"])} - {"l"} == {"y"}


def test_a_modes_figures_are_of_the_runs_in_scope(misstep, rows, save):
    misstep("scan", save(*with_fault({"extra": {"force": True}}), name="old.jsonl"), "--tag", "old")
    newer = [cancellation(90 + n, extra={"force": True}) for n in range(3)]
    misstep("scan", save(*newer), "--tag", "ungraded")
    misstep(
        "scan", save(*(cancellation(80 + n, extra={"force": True}, outcome="fail") for n in range(2))), "--tag", "two"
    )
    (ungraded,), (two,) = rows("modes", "--tag", "ungraded"), rows("modes", "--tag", "two")
    assert (ungraded["runs"], ungraded["support"]) == (3, None)
    assert (two["support"]["hits"], two["support"]["graded"]) == (2, 2)
    assert "Support" not in misstep("modes", "show", ungraded["slug"], "--tag", "ungraded").stdout


def agents_among(*runs):
    found = library.scan([each | {"id": str(number)} for number, each in enumerate(runs)])
    ids = [each.agent_id for each in sorted(found.traces, key=lambda each: int(each.id))]
    return [list(dict.fromkeys(ids)).index(each) for each in ids[::6]]


def six(prompt, *tools, **fields):
    calls = [step for name in tools for step in use(name, "ok")]
    return [run([system(prompt)] * bool(prompt), user(f"Job {n}"), calls, say("Done."), **fields) for n in range(6)]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (six(LONG, "get_booking"), six(f"{LONG} Offer a voucher after an hour.", "get_booking", model="new"), True),
        (six(LONG, "get_booking", "move_seat"), six("Help rail passengers.", "get_booking", "move_seat"), True),
        (six(LONG, "get_booking"), six(LONG, "report_loss"), True),
        (six(LONG, "get_booking"), six(LONG), True),
        (six("", "get_booking"), six("", "get_booking", agent="rail"), True),
        (six("", "get_booking", agent="rail"), six("", "get_booking", agent="bus"), False),
        (six("", "bash", agent="assistant"), six("", "execute_sql", agent="assistant"), False),
        (six(LONG, "search"), six(TRADES["clinic"][2], "search"), False),
        (six("You are a helpful assistant.", "get_booking"), six("You are a helpful assistant.", "bash"), False),
        (six(LONG, "a_b", tools=[tool("a_b")]), six(LONG, "c_d", tools=[tool("c_d")]), False),
        (six("", "bash"), six(""), False),
    ],
)
def test_agents_are_told_apart_by_what_they_are(one, other, is_same):
    assert agents_among(*one, *other) == [0, 0 if is_same else 1]


def test_a_prompt_that_is_filled_with_documents_is_still_one_agent():
    draw = random.Random(0)

    def filled():
        return LONG + " ".join("".join(draw.choices("abcdefghijklmnop", k=6)) for _ in range(400))

    assert agents_among(*(six(filled())[0] for _ in range(12))) == [0, 0]


def return_of(customer, wording, fails, number):
    return run(
        system(LONG),
        user(wording),
        say("What is your customer number?"),
        user(customer),
        use("get_booking", {"booking": f"B-{customer}"}, customer=customer),
        use("refund_ticket", "ok", booking=f"B-{customer}", to="voucher" if fails else "card"),
        say("That is refunded."),
        id=f"{customer}-{number}",
        task="7",
        outcome="fail" if fails else "pass",
    )


def test_runs_that_share_a_task_id_are_compared_only_if_they_agree(misstep, rows, save):
    refund, reworded = (
        "My train was cancelled, so please refund the ticket.",
        "Hello, could you refund my ticket? The train never came.",
    )
    seat = "Move me nearer the dining carriage, since walking is difficult these days."
    misstep("scan", save(return_of("C-10001", refund, True, 0), return_of("C-20002", refund, False, 0)))
    assert not any(finding["contrast"] for each in rows("traces") for finding in each["findings"])

    later = [return_of("C-10001", reworded, False, 1), return_of("C-10001", seat, True, 2)]
    assert misstep("scan", save(*later)).stderr.count("Under 1 task id (7)") == 1
    contrasts = {
        each["id"]: f["contrast"]["trace"] for each in rows("traces") for f in each["findings"] if f["contrast"]
    }
    assert contrasts == {"C-10001-0": "C-10001-1"}


def test_one_catastrophe_is_shown_beside_a_modes_impact_and_is_not_it(misstep, rows, save, home):
    misstep("scan", save(*(false_refund(f"A-100{n}", id=f"r{n}") for n in range(5))))
    (home / "labels.csv").write_text("trace,reviewer,verdict,impact\nr0,ana,genuine,catastrophic\n")
    misstep("label", "labels.csv")
    (mode,) = rows("modes")
    assert (mode["impact"], mode["severity"], mode["impacts"]) == ("silent", "high", {"silent": 4, "catastrophic": 1})
    misstep("report", "-o", "report.md")
    for shown in (misstep("modes").stdout, misstep("scan", "runs.jsonl").stdout, (home / "report.md").read_text()):
        assert "silent in 4, catastrophic in 1" in shown


def test_a_named_agent_that_lists_no_tools_is_one_agent_whichever_it_calls():
    runs = [each | {"tools": []} for each in record_runs()]
    assert len({each.agent_id for each in library.scan(runs).traces}) == 1


def test_a_line_added_to_an_agent_with_no_prompt_is_a_version_of_it():
    def listing(n, *prompt):
        return run(*prompt, user(f"List folder {n}"), use("bash", "a.txt", cmd=f"ls {n}"), say("a.txt"), id=f"r{n}")

    runs = [listing(n, *[system("Keep each reply brief.")] * (n % 2)) for n in range(12)]
    assert len({each.agent_id for each in library.scan(runs).traces}) == 1
