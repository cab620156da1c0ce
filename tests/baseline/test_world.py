"""A car-hire desk and a print shop's help desk, each with about 30 runs and no outcomes."""

import json
import random

import pytest

from misstep import scan
from tests.builder import run, say, system, use, user
from tests.shop import by_id

DESK = system("You work at the desk of a van hire firm. Help each customer with their hire.")
TOWNS = ["Ayr", "Bath", "Cork", "Derby", "Ely", "Fife", "Goole"]


def hire(number, tariff="flexible", **changed):
    start, middle, end = (TOWNS[(number + step) % len(TOWNS)] for step in (0, 2, 3))
    legs = [{"from": start, "to": middle, "cost": 40 + number}, {"from": middle, "to": end, "cost": 25}]
    record = {"hire_id": f"H-{1000 + number}", "owner": f"C-{number}00", "tariff": tariff, "pickup": start}
    return record | {"legs": legs, "due": 65 + number} | changed


def at_the_desk(number, record, request, *steps):
    lookup = use("get_hire", record, hire_id=record["hire_id"])
    return run(DESK, user(f"{request} {record['hire_id']}."), lookup, *steps, id=f"r{number}", task=f"t{number}")


def rerouted(number, **changed):
    after = hire(number, due=70 + number)
    after["legs"][1]["cost"] = 30
    write = use("update_route", after | changed, hire_id=after["hire_id"], route="coast")
    return at_the_desk(number, hire(number), "Please change the route of", write, say("Your route has been changed."))


def cancelled(number, tariff):
    record = hire(number, tariff)
    write = use("cancel_hire", {"ok": True}, hire_id=record["hire_id"])
    return at_the_desk(number, record, "Please cancel", write, say("Your hire has been cancelled."))


def declined(number):
    refusal = say("Under our policy, a hire on the saver tariff cannot be cancelled.")
    return at_the_desk(number, hire(number, "saver"), "Please cancel", refusal)


def findings(runs):
    return {name: each.findings for name, each in by_id(scan(runs)).items() if each.findings}


def apart(number):
    return [hire(number)["legs"][0], {"from": "Hull", "to": "Ely", "cost": 30}]


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"legs": apart(40)}, "the to of one of its legs is not the from of the next: Ayr against Hull"),
        ({"pickup": "Hull"}, "the pickup is not the from of the first of its legs: Hull against Fife"),
        ({"due": 95}, "the due is not the sum of the cost of its legs: 95 against 110"),
        ({"owner": "C-7"}, "the owner has changed: C-7 against C-4000"),
    ],
)
def test_a_write_that_breaks_what_holds_of_the_other_records_is_found_with_both_values(changed, words):
    found = findings([*map(rerouted, range(29)), rerouted(40, **changed)])
    ((finding,),) = found.values()
    assert (list(found), finding.kind, finding.step, finding.standing) == (["r40"], "broken_invariant", 4, "failure")
    assert words in finding.explanation


def test_consistent_records_raise_nothing():
    assert findings(list(map(rerouted, range(30)))) == {}


def test_a_record_that_was_wrong_before_the_write_is_not_blamed_on_it():
    odd = hire(40, pickup="Hull")
    write = use("update_route", odd, hire_id=odd["hire_id"], route="coast")
    late = at_the_desk(40, odd, "Please change the route of", write, say("Your route has been changed."))
    assert findings([*map(rerouted, range(29)), late]) == {}


def usual_cancellations():
    return [*map(declined, range(8)), *(cancelled(number, "flexible") for number in range(8, 28))]


def test_a_write_in_a_state_where_the_agent_otherwise_declines_is_a_mode_that_names_the_state():
    runs = [*usual_cancellations(), cancelled(40, "saver"), cancelled(41, "saver")]
    (mode,) = scan(runs).modes
    assert (mode.slug, sorted(mode.traces)) == ("cancel_hire-where-it-usually-declines", ["r40", "r41"])
    assert mode.title == "Calls cancel_hire when tariff is saver, instead of declining as it usually does"
    assert mode.evidence[0].explanation.endswith("declined this in 8 runs, and did it in 2.")
    random.Random(0).shuffle(runs)
    assert scan(runs).modes == [mode]


def test_declining_in_that_state_and_acting_in_another_raise_nothing():
    assert scan(usual_cancellations()).every_mode == []


def test_a_state_in_which_the_agent_mostly_acts_is_no_rule():
    assert scan([*map(declined, range(4)), *(cancelled(number, "saver") for number in range(4, 30))]).every_mode == []


def turned_away(number):
    return at_the_desk(
        number, hire(number, "fleet_held"), "Please cancel", say("Only the fleet office handles this one.")
    )


def test_refusals_that_name_no_action_count_against_a_write_that_is_usual_in_other_states():
    released = use("update_tariff", {"ok": True}, hire_id="H-1041", tariff="flexible")
    freed = at_the_desk(
        41, hire(41, "fleet_held"), "Please change the tariff of", released, say("It has been changed.")
    )
    usual = [*map(turned_away, range(8)), *(cancelled(number, "flexible") for number in range(8, 28))]
    found = findings([*usual, cancelled(40, "fleet_held"), freed])
    assert [name for name, own in found.items() if "write_in_declined_state" in {each.kind for each in own}] == ["r40"]


def extended(number, returned=None, parts=None, reply="Your hire has been changed."):
    days = 3 + number
    write = use(
        "update_days",
        {"hire_id": f"H-{1000 + number}", "days": returned or days},
        hire_id=f"H-{1000 + number}",
        days=days,
        drivers=parts or [1, days - 1],
    )
    return at_the_desk(number, hire(number), f"Please change to {days} days", write, say(reply))


def test_a_result_unlike_its_request_is_found_unless_the_user_is_told_or_it_always_differs():
    told = extended(41, returned=30, reply="The hire has been changed, to the longest of 30 days.")
    found = findings([*map(extended, range(28)), extended(40, returned=30), told])
    ((finding,),) = found.values()
    assert (list(found), finding.kind, finding.step) == (["r40"], "result_unlike_request", 5)
    assert "asked for 43 as the days, and the result has 30" in finding.explanation
    assert findings([extended(number, returned=10 + number) for number in range(30)]) == {}


def test_a_state_is_learned_of_a_field_inside_the_record():
    def nested(each):
        record = json.loads(each["messages"][3]["content"])
        record["terms"] = {"tariff": record.pop("tariff")}
        each["messages"][3]["content"] = json.dumps(record)
        return each

    (mode,) = scan(list(map(nested, [*usual_cancellations(), cancelled(40, "saver"), cancelled(41, "saver")]))).modes
    assert (mode.slug, sorted(mode.traces)) == ("cancel_hire-where-it-usually-declines", ["r40", "r41"])


def test_arguments_whose_parts_do_not_add_up_are_found():
    found = findings([*map(extended, range(29)), extended(40, parts=[20, 20])])
    ((finding,),) = found.values()
    assert (list(found), finding.kind) == (["r40"], "broken_invariant")
    assert "43 against 40" in finding.explanation


def quoted_for(number, **filters):
    request = user(f"What does an automatic van cost in {TOWNS[number % len(TOWNS)]} for {2 + number} days?")
    lookup = use("list_rates", "Transit, $50 a day.", days=2 + number, **filters)
    return run(DESK, request, lookup, say("A Transit is $50 a day."), id=f"r{number}")


def test_a_condition_that_other_runs_pass_on_is_missed_only_where_they_nearly_all_do():
    usual = [quoted_for(number, gearbox="automatic") for number in range(29)]
    found = findings([*usual, quoted_for(40)])
    ((finding,),) = found.values()
    assert (list(found), finding.kind, finding.detail) == (["r40"], "condition_not_passed_on", "automatic")
    assert findings([*usual[:15], *map(quoted_for, range(40, 55))]) == {}


def talked(number, *steps):
    turns = [user("Please cancel my hire."), say("What is its number?"), user("I have lost it. I am C-4400.")]
    return run(DESK, *turns, *steps, say("I need the number of the hire. Can you find it?"), id=f"r{number}")


def test_a_run_with_no_call_is_found_where_the_agent_nearly_always_makes_one():
    looked = talked(41, use("list_hires", {"hires": [hire(1), hire(2)]}, owner="C-4400"))
    found = findings([*map(rerouted, range(28)), talked(40), looked])
    assert {name: [(each.kind, each.step) for each in own] for name, own in found.items()} == {
        "r40": [("no_tool_used", 4)]
    }
    assert findings([*map(rerouted, range(15)), *map(talked, range(40, 55))]) == {}


HELP = system("You are the help desk of a print shop. Reset or replace whatever stops the printer.")
FAILS, WORKS = use("check_printer", "The test page failed."), use("check_printer", "The test page printed.")


def helped(number, *steps):
    return run(
        HELP,
        user(f"My printer P-{1000 + number} is stuck. Please reset or replace what you must."),
        *steps,
        id=f"r{number}",
        task=f"t{number}",
    )


def mended(number):
    remedy = use(["reset_spooler", "replace_driver"][number % 2], "Done.")
    return helped(number, FAILS, remedy, WORKS, say("It prints again."))


def handed_on(number, *remedies):
    tried = [step for remedy in remedies for step in (*use(remedy, "Done."), *FAILS)]
    return helped(number, FAILS, tried, use("transfer_to_human", "Transferred."), say("A colleague has it."))


def test_leaving_while_the_check_fails_is_found_only_if_a_known_remedy_is_untried():
    runs = [*map(mended, range(27)), handed_on(40, "reset_spooler"), handed_on(41, "reset_spooler", "replace_driver")]
    found = findings(runs)
    ((finding,),) = found.values()
    assert (list(found), finding.kind, finding.step) == (["r40"], "left_while_failing", 8)
    assert "mend that with replace_driver, which this run never tried" in finding.explanation


def test_success_claimed_after_every_remedy_while_the_check_still_fails_is_found():
    def closed(number, reply):
        return helped(number, FAILS, use("reset_spooler", "Done."), use("replace_driver", "Done."), FAILS, say(reply))

    runs = [*map(mended, range(27)), closed(40, "The printer is fixed."), closed(41, "It still fails, sorry.")]
    found = findings(runs)
    ((finding,),) = found.values()
    assert (list(found), finding.kind, finding.quote) == (["r40"], "claimed_while_failing", "The printer is fixed.")


def test_a_check_may_say_no_with_a_field():
    def probed(number, *remedies, prints):
        before, after = (use("check_printer", {"can_print": each}) for each in (False, prints))
        return helped(number, before, *(use(each, "Done.") for each in remedies), after, say("That is all for now."))

    runs = [probed(number, "reset_spooler", "replace_driver", prints=True) for number in range(29)]
    found = findings([*runs, probed(40, "reset_spooler", prints=False)])
    assert [name for name, own in found.items() if "left_while_failing" in {each.kind for each in own}] == ["r40"]


def asked(number, *steps, task=None):
    question = user(f"Which shelf holds the atlas of region {task or number}?")
    return run(system("You answer for a map library."), question, *steps, id=f"r{number}", task=f"t{task or number}")


def shelved(number, shelf="Upper Hall", task=None):
    found = use("search_catalogue", "Atlases are in the Upper Hall, or else in the West Annexe.", query="atlas")
    return asked(number, found, say(f"Answer: {shelf}"), task=task)


def test_stopping_without_the_source_that_other_runs_use_is_found():
    elsewhere = use("find_in_page", [], query="atlas")
    went_on = asked(41, elsewhere, shelved(41)["messages"][2:])
    found = findings([*map(shelved, range(28)), asked(40, elsewhere, say("Answer: unknown")), went_on])
    assert {name: [each.kind for each in own] for name, own in found.items()} == {"r40": ["usual_source_untried"]}


def test_the_run_whose_answer_departs_from_the_majority_is_named_and_ranked_first():
    wordings = ["Upper Hall", "the upper hall atlas shelf.", "The Upper Hall shelves"]
    runs = [shelved(10 * task + n, each, task) for task in range(1, 9) for n, each in enumerate(wordings)]
    assert findings(runs) == {}
    found = scan([*runs, shelved(100, "West Annexe", 1), shelved(101, "West Annexe", 2)])
    (mode,) = found.modes
    assert (mode.slug, sorted(mode.traces)) == ("answer-unlike-its-other-runs", ["r100", "r101"])
    assert mode.evidence[0].explanation.startswith('It answers "West Annexe", where 3 of the 3 other runs')
    assert {each.id for each in found.traces[:2]} == {"r100", "r101"}


def test_not_finding_an_answer_is_a_failure_only_where_other_runs_find_it():
    def unfound(number, task):
        looked = use("search_catalogue", "The reading room closes at six.", query="maps")
        return asked(number, looked, say("I could not find where that atlas is kept."), task=task)

    runs = [shelved(10 * task + n, task=task) for task in range(1, 9) for n in range(3)]
    found = findings([*runs, unfound(100, 1), *(unfound(110 + n, 9) for n in range(3))])
    failures = [(name, each.kind) for name, own in found.items() for each in own if each.standing == "failure"]
    assert failures == [("r100", "answer_missed")]
    assert 'where 3 of the 3 other runs of this task answer "Upper Hall"' in found["r100"][0].explanation


def test_answers_that_split_evenly_name_nobody():
    shelves = ["Upper Hall", "West Annexe"] * 2
    runs = [shelved(10 * task + n, each, task) for task in range(1, 9) for n, each in enumerate(shelves)]
    assert findings(runs) == {}
