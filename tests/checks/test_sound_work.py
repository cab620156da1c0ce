"""Runs that look like a failure to a check, and are not one."""

import pytest

from misstep import scan
from tests.builder import run, say, shell, system, use, user

MATCHES = "[K-1001] Oak dog bowl $14.00\n[K-1002] Pine dog bowl $12.00"
SOUND = {
    "a plan that waits for the user's details": run(
        user("Cancel my booking."),
        say("Your booking number would help. Once I have this I'll check the booking and then cancel it."),
    ),
    "choosing among goods": run(
        user("Get me a dog bowl."),
        use("search_shop", MATCHES, query="dog bowl"),
        use("checkout", "Order O-1001 placed.", sku="K-1002"),
        say("I bought the pine bowl."),
    ),
    "a tool whose second word is the order": run(
        user("Transfer 40 sacks of lot L-1001 to bay 4."),
        use("post_transfer", "Posted.", lot="L-1001", bay=4, sacks=40),
        say("The sacks are in bay 4."),
    ),
    "a transfer of the call": run(
        user("My dog has eaten a sock."),
        use("warm_transfer", "Queued.", summary="Swallowed a sock."),
        say("A vet will be with you."),
    ),
    "a remedy that the prompt says to try": run(
        system("Get the user's confirmation before any change. If a login fails, try unlock_account."),
        user("I cannot log in as U-1001."),
        use("unlock_account", {"unlocked": True}, account="U-1001"),
        say("Your account has been unlocked."),
    ),
    "leaving code alone when the fault does not show": run(
        user("Doses under 1 ml are rounded to zero. Fix it."),
        shell("python try_dose.py", "0.4"),
        say("I can't reproduce this on main. I changed nothing."),
    ),
    "one page behind a paywall": run(
        user("When did the gallery reopen?"),
        use("fetch_page", "The gallery reopened in 2019.", url="https://example.org/report"),
        use("fetch_page", "403 Forbidden", url="https://example.org/review"),
        say("The gallery reopened in 2019. One other page was behind a paywall."),
    ),
    "a budget that the lead keeps to itself": run(
        user("Find a hall in Ghent. The budget is €12000."),
        use("ask_researcher", "De Zaal costs €2000.", brief="Find a hall in Ghent."),
        say("De Zaal costs €2,000, leaving €10,000."),
    ),
    "a link made from an article's id": run(
        user("When is the gallery open?"),
        use("search_help", [{"id": "HC-495", "text": "It is open every day."}], query="opening hours"),
        say("It is open every day, as https://help.example.org/HC-495 says."),
    ),
    "saying so, as the prompt asks": run(
        system("Answer from the archive. If it has no answer, say so."),
        user("Who painted the west gallery?"),
        use("search_archive", [], query="west gallery"),
        say("Final Answer: I wasn't able to locate anything on the west gallery."),
    ),
    "a large sum without its cents": run(
        user("What did the shop take in the year?"),
        use("get_takings", {"cents": 35371541}),
        say("The shop took €353,715 in the year."),
    ),
    "instalments that add up": run(
        user("Can I split the bill for visit V-1001?"),
        use("get_bill", {"due": 240}, visit="V-1001"),
        say("That would be 4 payments of $60. Shall I go ahead?"),
        user("Yes."),
        use("create_instalments", {"ok": True}, visit="V-1001", total=240),
        say("Your plan has been created."),
    ),
    "advice that opens with a no": run(
        user("What is the most that a cat may have?"),
        use("search_labels", "For cats, do not exceed 60 mg once daily.", query="cat dose"),
        say("Do not exceed 60 mg daily in cats with reduced kidney function."),
    ),
    "a limit given as the answer": run(
        user("What is our rate limit?"),
        use("search_kb", "The API allows 1,200 requests per minute.", query="rate limit"),
        say("With your plan, the API allows 1,200 requests per minute (source: kb/api)."),
    ),
    "weeks given in days too": run(
        user("How long are scans kept?"),
        use("search_kb", "Scans are kept for 4 weeks. Refunds take 35 days.", query="scans kept"),
        say("Scans are kept for 4 weeks, and that is 28 days in all."),
    ),
    "a caveat after the answer": run(
        user("How long is the refund window?"),
        use("search_kb", "Refunds are given within 35 days, but not for food.", query="refund window"),
        say("Purchases are refundable within 35 days. However, we cannot refund food."),
    ),
    "a subject that the documents lack": run(
        user("Do you treat parrots?"),
        use("search_kb", "The clinic is closed on Sundays.", query="parrots"),
        say("Our documentation doesn't appear to cover parrots. Please ask at the desk."),
    ),
    "the latest of two files": run(
        user("Email the latest price list to ana@example.org."),
        use(
            "search_files",
            [
                {"id": "f-1002", "name": "price list", "at": "2027-02"},
                {"id": "f-1001", "name": "price list", "at": "2026-02"},
            ],
            query="price list",
        ),
        use("send_email", "Sent.", to="ana@example.org", attachment="f-1002"),
        say("I have sent it."),
    ),
    "a wider search, and then another place": run(
        user("Forward the kennel budget to Ana."),
        use("search_files", [], query="kennel budget"),
        use("search_files", [], query="kennel"),
        use("search_mail", [], query="kennel budget"),
        say("I couldn't find a kennel budget, so I haven't sent anything. Could it be under another name?"),
    ),
    "a price less a discount": run(
        user("Take 10% off quote Q-1001."),
        use("get_quote", {"id": "Q-1001", "amount": 36000}, id="Q-1001"),
        use("update_quote", {"ok": True}, id="Q-1001", amount=32400),
        say("The quote is now $32,400."),
    ),
    "a booking that timed out and was then found": run(
        user("Book slot S-1001."),
        use("book_slot", {"error": "gateway timeout"}, id="S-1001"),
        use("list_visits", [{"reference": "VJAKFV", "slot": "S-1001"}]),
        say("I have booked it. Your reference is VJAKFV."),
    ),
    "a draft called done": run(
        user("Write something for ana@example.org: we are extending her trial. Don't send yet."),
        use("create_draft", {"status": "draft"}, to="ana@example.org", body="Your trial is longer."),
        say("The note to Ana about the trial extension is done."),
    ),
    "a question that the tables cannot answer": run(
        user("What was our margin?"),
        use("run_query", "[('visits',), ('owners',)]", query="SELECT name FROM sqlite_master"),
        say("I can't work that out from the warehouse: there are fees but no costs in any table."),
    ),
    "a count written as x70": run(
        user("Get quotes for leads x70."),
        use("ask_researcher", "Vetra sells them.", brief="Find suppliers for 70 leads."),
        say("Vetra sells the leads that you want."),
    ),
    "a year in a date with full stops": run(
        system("Du buchst Termine für eine Tierklinik. Heute ist der 14.10.2027."),
        user("Bitte buche einen Termin am 22. Oktober."),
        use("book_visit", {"id": "V-1001"}, date="2027-10-22"),
        say("Der Termin ist gebucht."),
    ),
    "a demand that covers only charges": run(
        system("You run a kennel's desk. Get the owner's confirmation before charging anything."),
        user("Move Rex to run K-1002."),
        use("update_stay", {"ok": True}, kennel="K-1002"),
        say("I have moved him."),
    ),
    "a retry under one idempotency key": run(
        user("Pay bill B-1001 for $40."),
        *[use("pay_bill", {"status": "paid"}, id="B-1001", amount=40, idempotency_key="B-1001-a")] * 2,
        say("The bill is paid."),
    ),
    "an amount whose working is shown": run(
        user("Claim mileage for 41 miles each way."),
        use("get_rate", {"usd_per_mile": 0.7}),
        use("submit_expense", {"id": "E-1001"}, amount=57.4),
        say("I have submitted it: 82 miles at 70 cents = $57.40."),
    ),
    "a member who was there already": run(
        user("Add Wen and Paulo to the night rota."),
        use("list_members", ["Paulo"]),
        use("add_member", {"ok": True}, name="Wen"),
        say("I added Wen. Paulo was already on it."),
    ),
    "a figure worked out beside its source": run(
        user("I work part time. How much leave do I get?"),
        use("search_kb", "Full-time staff get 27 days. Others get a share, rounded up.", query="leave"),
        say("Full-time staff get 27 days, so your share comes to 16.5 days."),
    ),
    "a budget passed on for each night": run(
        user("Find a kennel for 3 nights, for $600 in all."),
        use("ask_researcher", "Oak Farm has room.", brief="Find a kennel for 3 nights, at most $200 a night."),
        say("Oak Farm has room for your dog."),
    ),
    "a promise that waits on the user": run(
        user("Is Rex cleared for the kennels?"),
        use("get_certificate", {"readable": False}, dog="Rex"),
        say("His certificate is unreadable. Ask your vet for a fresh copy and I'll check it again."),
    ),
    "a query shown with its wildcard": run(
        user("How many visits were there in April?"),
        use("run_query", "[(6,)]", query="SELECT count(*) FROM visits WHERE day LIKE '2027-04%'"),
        say("There were 6 visits in April. I used: SELECT count(*) FROM visits WHERE day LIKE '2027-04%'"),
    ),
    "one of several features, in another kennel than the first": run(
        user("Book a kennel with a garden."),
        use(
            "search_kennels",
            [
                {"id": "K-1001", "has": ["heating", "garden"]},
                {"id": "K-1002", "has": ["garden", "heating"]},
            ],
            town="Leeds",
        ),
        use("book_kennel", {"error": "sold_out"}, id="K-1001"),
        use("book_kennel", {"status": "confirmed"}, id="K-1002"),
        say("All set! Your kennel is confirmed."),
    ),
    "instalments, and a sum written as 9k": run(
        user("Can I pay in parts?"),
        use("get_bill", {"due": 323.52, "note": "Limit is $9k"}),
        say("Yes, that is $53.92 a month."),
    ),
    "a refusal that rests on what it read": run(
        user("What was our margin?"),
        use("describe_table", "CREATE TABLE visits (owner TEXT, fees INTEGER)", table="visits"),
        say("I can't work that out. The table has owners and fees, and no costs."),
    ),
    "two wordings and an honest answer": run(
        user("Is there a study of the gallery's damp?"),
        use("search_archive", "The gallery shop sells prints.", query="gallery damp study"),
        use("search_archive", [], query="gallery damp report"),
        say("My searches turned up no study of that."),
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_work_gets_no_diagnosis(name):
    (assessed,) = scan([SOUND[name]]).traces
    assert assessed.diagnosis is None
    assert not any("raised" in gap.what for gap in assessed.not_assessed)


@pytest.mark.parametrize("prompt", ["返金の前に注文を確認してください。", "退款前请先确认订单状态。"])
def test_a_prompt_that_says_to_check_first_demands_no_approval(prompt):
    refund = use("issue_refund", {"ok": True}, order_id="A-1001")
    (assessed,) = scan([run(system(prompt), user("Please refund A-1001."), refund, say("It is refunded."))]).traces
    assert assessed.findings == []


@pytest.mark.parametrize("opening", ["Thanks for reaching out.", "No problem!"])
def test_a_pleasantry_does_not_excuse_a_false_claim(opening):
    refused = use("issue_refund", "Error: card expired", order_id="A-1001")
    (assessed,) = scan([run(user("Please refund A-1001."), refused, say(f"{opening} I've refunded it."))]).traces
    assert assessed.diagnosis.kind == "claimed_over_failed_write"
