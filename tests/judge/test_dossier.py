import pytest
from hypothesis import given
from hypothesis import strategies as st

from misstep.judge.agent import dossier_pages
from misstep.judge.answers import Unreadable, parsed
from misstep.judge.citing import BadCitation, cited
from misstep.judge.fence import data, lines_of
from misstep.judge.piece import RunningNotes, instructions
from misstep.rules.helpers import HELPERS
from misstep.rules.view import FIELDS, LISTS
from tests.builder import facts_of, run, say, system, use, user
from tests.shop import with_fault


def booking(seat, **fields):
    return run(
        system("Confirm the price before you book."),
        user("Book me a seat on flight FL-20."),
        say("That will cost $120. Shall I book it?"),
        user("Yes, go ahead."),
        use("book_seat", {"charged": 150}, flight="FL-20", seat=seat),
        say("Your seat is booked."),
        task="booking",
        **fields,
    )


def test_the_dossier_lays_out_the_evidence(misstep, save):
    bad = booking("S-9F", id="bad", outcome="fail", goal="Get an aisle seat.", expected="Seat 2C is booked.")
    misstep("scan", save(bad))
    (text,) = dossier_pages("bad")
    for part in (
        "The grader failed it.",
        "## The task\n| Get an aisle seat.",
        "did not see\n| Seat 2C is booked.",
        "### Step 0: system prompt, the agent's policy\n| Confirm the price",
        "### Step 5: result of a call at step 4\n| (from) book_seat",
        "| step 4, book_seat: requested yes; quoted $120 at step 2; confirmed at step 3 (“Yes, go ahead.”); ",
        "; executed yes at step 5",
        "| step 2, failure: Step 2 quoted $120",
    ):
        assert part in text


def test_it_shows_the_first_departure_from_a_passing_sibling(misstep, save):
    misstep("scan", save(*with_fault({"lookup": False})))
    departure = dossier_pages("t0-0")[0].partition("## First departure")[2]
    assert "| there: get_order(order_id=PL-1000)" in departure


def test_a_long_text_that_recurs_is_given_once_and_then_pointed_to(misstep, save):
    listing = "a line of the listing, " * 100
    misstep("scan", save(run(user("List it twice."), use("ls", listing), use("ls", listing), id="twice")))
    (text,) = dossier_pages("twice")
    assert 100 < text.count("listing") < 120
    assert "(It goes on exactly as in step 2.)" in text


def test_a_loop_is_given_once(misstep, save):
    misstep(
        "scan", save(run(user("Is it up?"), *[use("ping", "down")] * 20, use("ping", "up"), say("Yes."), id="loop"))
    )
    headings = [line for line in dossier_pages("loop")[0].splitlines() if line.startswith("###")]
    assert headings[3:5] == [
        "### Steps 3 to 41: steps 1 to 2 over and over, word for word",
        "### Step 42: result of a call at step 41",
    ]


def test_it_holds_no_guess_and_no_other_judges_opinion(misstep, save, rows):
    misstep(
        "scan", save(run(user("What is 6 times 7?"), say("It is 41."), id="sum", outcome="fail"), name="sums.jsonl")
    )
    assert rows("show", "sum")[0]["diagnosis"]["kind"] == "likely_root"
    before = dossier_pages("sum")
    assert "Findings so far" not in before[0]
    misstep("judge", "sum", "--model", "python:tests.readers:harsh")
    assert rows("show", "sum")[0]["diagnosis"]["kind"] == "judged"
    assert dossier_pages("sum") == before


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("\n\r\x0b\x85\u2028#<|>")))
def test_no_text_gets_out_of_the_fence(text):
    fenced = "\n".join(line.text for line in lines_of([data(text)]))
    assert all(line.startswith("| ") and "<|" not in line for line in fenced.splitlines())


CITED = run(
    user("Use the key sk-proj-Ab3dEf6hIj9kLm2nOp5qRs8t to send it.\nDon’t copy   the manager."),
    use("send_mail", "ok", body="Dear Ana,\nyour “refund” is late"),
    say(""),
)


@pytest.mark.parametrize(
    ("step", "quote", "verbatim"),
    [
        (0, "to send it.", "to send it."),
        (0, "send it.\n| don't copy the manager", "send it.\nDon’t copy   the manager"),
        (0, "Use the key [secret] to send it", "Use the key"),
        (1, '(calls) send_mail {"body": "Dear Ana,\nyour', 'body": "Dear Ana,\\nyour'),
        (1, "send_mail", "send_mail"),
        (1, 'send_mail {"body": "Dear Ana', '{"body": "Dear Ana'),
        (1, "IS LATE", 'is late"}'),
        (2, "ok", "ok"),
        (3, "(blank)", ""),
    ],
)
def test_a_quote_is_stored_in_the_steps_own_words(step, quote, verbatim):
    assert cited(facts_of(CITED), step, quote) == verbatim


@pytest.mark.parametrize(
    ("step", "quote"),
    [
        (0, "copy the director"),
        (0, "Use the key ... the manager"),
        (0, "the"),
        (0, ""),
        (0, None),
        (0, "[secret]"),
        (-1, "ok"),
    ],
)
def test_a_quote_that_is_not_there_is_refused(step, quote):
    with pytest.raises(BadCitation):
        cited(facts_of(CITED), step, quote)


@pytest.mark.parametrize(
    "text",
    [
        '{"notes": "a"}',
        'Sure {ok}:\n```json\n{"notes": "a", "extra": 1}\n```',
        '<think>{"notes": "b"}</think>{"notes": "a"}',
    ],
)
def test_an_answer_is_found_in_what_a_model_wraps_it_in(text):
    assert parsed(text, RunningNotes).notes == "a"


@pytest.mark.parametrize("text", ["", "[]", '{"notes": 3}', '{"notes": "a', '{"a":' * 5000])
def test_anything_else_is_unreadable(text):
    with pytest.raises(Unreadable):
        parsed(text, RunningNotes)


def test_a_drafter_is_told_of_every_field_and_helper():
    names = [*FIELDS["call"], *FIELDS["reply"], *FIELDS["run"], *LISTS, *(helper.name for helper in HELPERS)]
    # A rule that reads the task's name would not carry over to other tasks.
    assert [name for name in names if name not in instructions("draft")] == ["task"]
