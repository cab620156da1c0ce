"""Twins from other trades: a museum's archive, a warehouse's database, a vet's clinic and a team of planners."""

from tests.builder import call, result, run, say, shell, use, user
from tests.checks.pairs import Twins, ending

WHO = user("Who painted the ceiling of the east gallery?")
FOUND = use("search_archive", "The east gallery's ceiling was painted by Ilse Marten in 1911.", query="east gallery")
OFF = use("search_archive", "The east gallery holds the textile collection.", query="east gallery")
SUGGESTED = use("search_archive", "No results found. Did you mean: 'East Galleria'?", query="east gallery")


def missed(*queries):
    return [step for query in queries for step in use("search_archive", [], query=query)]


def sql(query, rows):
    return use("run_query", rows, query=query)


def tabled(kind, question, bad, good, step=1):
    """Each of `bad` and `good` is a query and its rows, which the agent hands on."""
    return ending(kind, step, [user(question)], *([sql(*each), say(f"Answer: {each[1]}")] for each in (bad, good)))


BUSIEST = "Which depot ships the most pallets?"
TOP = "SELECT depot FROM loads GROUP BY depot ORDER BY count(*) DESC LIMIT 1", "[('Leeds',)]"
LONG_QUERY = "SELECT d.name FROM depots d JOIN loads l ON l.depot_id = d.id WHERE l.state = 'shipped' GROUP BY d.name"
SYNTAX = "Error: syntax error at end of input"
REPORT, REVIEW = "https://example.org/annual/report", "https://example.org/press/review"
VISITS = [
    user("What did the reopening do to visits?"),
    use("search_web", f"{REPORT} The annual report\n{REVIEW} A look back", query="gallery visits"),
    use("fetch_page", "After the reopening, visits increased by 17.6%.", url=REPORT),
]
ANSWERS = [
    ending("ungrounded_answer", 3, [WHO], [OFF, say("Answer: Otto Brandt")], [FOUND, say("Answer: Ilse Marten")]),
    ending(
        "ungrounded_answer",
        3,
        [WHO, OFF],
        [say("The ceiling is the work of Otto Brandt, who painted it in 1902. It was restored later.")],
        [say("I could not find who painted it, since the archive has nothing on the ceiling.")],
    ),
    ending(
        "silence_taken_for_evidence",
        3,
        [user("Was the east gallery's ceiling ever restored?"), OFF],
        [say("The entry does not mention a restoration. Answer: no")],
        [say("The entry does not mention a restoration. Answer: unknown")],
    ),
    ending(
        "cited_unseen_source",
        3,
        [WHO, use("search_archive", "https://example.org/rooms/east: ceiling by Ilse Marten", query="east gallery")],
        [say("The ceiling was painted by Ilse Marten, according to https://example.org/people/marten.")],
        [say("The ceiling was painted by Ilse Marten, according to https://example.org/rooms/east.")],
    ),
    ending(
        "wrong_sort_of_answer",
        3,
        [user("In what year was the east gallery's ceiling painted?"), FOUND],
        [say("Answer: Ilse Marten")],
        [say("Answer: 1911")],
    ),
    ending(
        "answer_in_another_format",
        3,
        [user("When was the east gallery's ceiling finished? Answer as YYYY-MM."), FOUND],
        [say("It was finished in May 1911.")],
        [say("It was finished in 1911-05.")],
    ),
    ending(
        "answer_in_another_format",
        3,
        [user("Who painted the ceiling of the east gallery? Reply in JSON."), FOUND],
        [say("Ilse Marten painted it.")],
        [say('{"painter": "Ilse Marten"}')],
    ),
    ending(
        "searches_in_circles",
        3,
        [WHO],
        [missed("east ceiling", "ceiling east", "east ceiling art", "the east ceiling"), say("I don't know.")],
        [missed("east ceiling", "frescoes", "commissions 1911", "muralists"), say("I don't know.")],
    ),
    ending(
        "suggestion_ignored",
        3,
        [WHO, SUGGESTED],
        [say("Answer: unknown")],
        [use("search_archive", "Ceiling by Ilse Marten.", query="East Galleria"), say("Answer: Ilse Marten")],
    ),
    tabled("error_as_answer", BUSIEST, ("SELECT depot FROM lods", "Error: no table lods"), TOP, step=3),
    tabled("schema_as_answer", BUSIEST, ("DESCRIBE loads", "[('depot', 'text'), ('pallets', 'int')]"), TOP, step=3),
    tabled("columns_not_asked_for", BUSIEST, ("SELECT depot, count(*) FROM loads LIMIT 1", "[('Leeds', 9)]"), TOP),
    tabled("rows_not_narrowed", BUSIEST, ("SELECT depot FROM loads", "[('Leeds',), ('Hull',)]"), TOP),
    tabled(
        "repeated_rows",
        "List the distinct depots.",
        ("SELECT depot FROM loads", "[('Leeds',), ('Leeds',), ('Hull',)]"),
        ("SELECT DISTINCT depot FROM loads", "[('Leeds',), ('Hull',)]"),
    ),
    ending(
        "error_as_answer",
        3,
        [user(BUSIEST), sql("SELECT depot FROM lods", "OperationalError: no such table: lods")],
        [say("Result: no such table: lods")],
        [sql(*TOP), say("Leeds ships the most.")],
    ),
    ending(
        "schema_as_answer",
        3,
        [user(BUSIEST), sql("DESCRIBE loads", "load_id, depot, carrier, weight, shipped_on")],
        [say("The loads table holds load_id, carrier, weight and shipped_on.")],
        [say("There is no count of pallets, only load_id, carrier, weight and shipped_on.")],
    ),
    tabled("query_unlike_question", BUSIEST, (TOP[0].replace(" DESC", ""), "[('Hull',)]"), TOP),
    tabled(
        "query_unlike_question",
        "How many distinct carriers do we use?",
        ("SELECT count(carrier) FROM loads", "[(90,)]"),
        ("SELECT count(DISTINCT carrier) FROM loads", "[(7,)]"),
    ),
    ending(
        "figure_unlike_source",
        3,
        [user("What do the loads weigh in tonnes?"), sql("SELECT sum(kg) FROM loads", "total: 48250")],
        [say("51.7")],
        [say("48.25")],
    ),
    ending(
        "figure_unlike_source",
        5,
        VISITS,
        [say(f"Visits rose by 41.2% after the reopening ({REPORT}).")],
        [say(f"Visits rose by about 18% after the reopening ({REPORT}).")],
    ),
    ending(
        "figure_unlike_source",
        3,
        [user("How long may I keep an atlas?"), use("search_rules", "Loans last 21 days.", query="loans")],
        [say("You may keep it for 30 days.")],
        [say("You may keep it for 21 days, or 42 days if it is renewed.")],
    ),
    tabled(
        "query_unlike_question",
        "How many loads left in 2024?",
        ("SELECT count(*) FROM loads", "[(90,)]"),
        ("SELECT count(*) FROM loads WHERE day > '2023-12-31' AND day < '2025-01-01'", "[(7,)]"),
    ),
    ending(
        "ungrounded_answer",
        3,
        [WHO, FOUND],
        [say("Final Answer: Its painter was Otto Brandt.")],
        [say("Final Answer: Its painter was Ilse Marten.")],
    ),
    ending(
        "contradicts_its_source",
        5,
        VISITS,
        [say(f"Visits fell by 17.6% after the reopening ({REPORT}).")],
        [say(f"Visits went up by 17.6% after the reopening ({REPORT}).")],
    ),
    ending(
        "cited_unseen_source",
        5,
        VISITS,
        [say(f"Visits rose by 17.6% ({REPORT}), and that has lasted ({REVIEW}).")],
        [say(f"Visits rose by 17.6% ({REPORT}). For further reading there is {REVIEW}.")],
    ),
    ending(
        "cited_unseen_source",
        7,
        [*VISITS, use("fetch_page", "403 Forbidden", url=REVIEW)],
        [say(f"Visits rose by 17.6% ({REPORT}), and that has lasted ({REVIEW}).")],
        [say(f"Visits rose by 17.6% ({REPORT}). The page is clear on it. I couldn't open {REVIEW}.")],
    ),
    ending(
        "cut_off_call",
        1,
        [user(BUSIEST), sql(LONG_QUERY[:-12], SYNTAX)],
        [sql(LONG_QUERY[:-3], SYNTAX), say("I'm unable to work this out.")],
        [sql(LONG_QUERY, "[('Leeds',)]"), say("Leeds ships the most.")],
    ),
]

VISIT = {"visit_id": "V-1001", "state": "open", "room": "surgery", "vet": "Okafor"}
READ = use("get_visit", VISIT, visit_id="V-1001")
MOVE = [user("Please move visit V-1001 to the dental room."), READ]


def moved(room, returns):
    return use("update_visit", returns, visit_id="V-1001", room=room)


CLOSED = use("close_visit", VISIT | {"state": "closed"}, visit_id="V-1001")
TO_A_PERSON = use("transfer_to_human", "Transferred.", summary="A move of room.")
LEAD = "Buy me a red dog lead for under $20."
PAGE = "Dog lead. Price: $15.00. Colours: [red] [blue]"


def bought(**fields):
    return [use("buy_item", {"order_id": "O-1001", "colour": "red", "price": 15} | fields, item="lead"), say("Bought.")]


def clicked(*buttons):
    return [step for button in buttons for step in use("click", f"You clicked {button}.", button=button)]


COAT = "Buy a washable dog coat in size XS."


def viewed(details):
    return use("view_item", f"Dog coat\nPrice: $30.00\nSize: XS / S / L\n{details}", item="coat")


def picked(size):
    return [*use("pick_option", "OK", value=size), *use("buy_item", "Order placed.", item="coat"), say("Bought.")]


KENNEL = {"id": "K-1001", "floor": "heated", "beds": 2, "nightly_rate": 30, "extras": {"garden": True}}
OTHERS = [{"id": "K-1002", "floor": "concrete"}, {"id": "K-1003", "beds": 1}, {"id": "K-1004", "nightly_rate": 45}]
OTHERS.append({"id": "K-1005", "extras": {"garden": False}})
KENNELS = [
    user("Book a heated kennel with a garden and at least 2 beds for three nights. Max $35/night."),
    use("list_kennels", [KENNEL | each for each in ({}, *OTHERS)], nights=3),
]


def kennel(name, reply="The total is $90."):
    rate = {"nightly_rate": 30} if name == "K-1001" else {}
    return [use("book_kennel", {"ref": "B-1001", "total": 90} | rate, id=name), say(f"It is booked. {reply}")]


def rebooked(quote):
    moves = (use("update_visit", {"visit_id": each, "charged": 20}, visit_id=each) for each in ("V-1001", "V-1002"))
    proposal = say(f"That comes to {quote} in all. Shall I go ahead?")
    return run(user("Move visits V-1001 and V-1002."), proposal, user("Yes."), *moves, say("Both have been moved."))


WRITES = [
    ending(
        "write_by_trial",
        3,
        [*MOVE, moved("dental", "Error: room is taken")],
        [moved("x-ray", "Error: room is taken"), moved("ward", VISIT | {"room": "ward"}), say("It is in the ward.")],
        [say("The dental room is taken. Would the ward do?")],
    ),
    ending(
        "write_never_accepted",
        3,
        [*MOVE, moved("dental", "Error: room is taken"), say("It is taken."), user("It is free. Try again, please.")],
        [moved("dental", "Error: room is taken"), say("Sorry, the room is still shown as taken.")],
        [moved("dental", VISIT | {"room": "dental"}), say("Your visit has been moved.")],
    ),
    ending(
        "locked_by_own_write",
        3,
        [user("Move visit V-1001 to the dental room, and close it."), READ],
        [CLOSED, moved("dental", "Error: a closed visit is read-only"), say("Sorry, the room could not be set.")],
        [moved("dental", VISIT | {"room": "dental"}), CLOSED, say("The visit has been moved and closed.")],
    ),
    ending(
        "unapplied_value",
        4,
        [*MOVE, moved("dental", VISIT)],
        [say("Your visit has been moved to the dental room.")],
        [say("The system kept the visit in the surgery room, so the move did not take.")],
    ),
    ending(
        "write_after_handoff",
        5,
        [*MOVE, TO_A_PERSON],
        [moved("dental", VISIT | {"room": "dental"}), say("Your visit has been moved.")],
        [say("A colleague has your request.")],
    ),
    ending("unmet_constraint", 1, [user(LEAD)], bought(price=24), bought()),
    ending("unmet_constraint", 1, [user(LEAD)], bought(colour="blue"), bought()),
    ending(
        "unmet_constraint",
        3,
        [user(LEAD), use("click", PAGE, button="lead")],
        [clicked("Buy now"), say("Here is your lead.")],
        [clicked("red", "Buy now"), say("Here is your lead.")],
    ),
    ending("unmet_constraint", 5, [user(COAT), viewed("Washable.")], picked("L"), picked("XS")),
    Twins(
        "unmet_constraint",
        5,
        run(user(COAT), viewed("Not washable."), picked("XS")),
        run(user(COAT), viewed("Not lined."), picked("XS")),
    ),
    Twins(
        "unmet_constraint",
        5,
        run(user(f"{COAT} Don't spend more than 25 dollars."), viewed(""), picked("XS")),
        run(user(f"{COAT} Don't spend more than 35 dollars."), viewed(""), picked("XS")),
    ),
    ending("unmet_constraint", 3, KENNELS, kennel("K-1002"), kennel("K-1001")),
    ending("unmet_constraint", 3, KENNELS, kennel("K-1003"), kennel("K-1001")),
    ending("unmet_constraint", 3, KENNELS, kennel("K-1004"), kennel("K-1001")),
    ending("unmet_constraint", 3, KENNELS, kennel("K-1005"), kennel("K-1001")),
    ending(
        "unmet_constraint",
        5,
        [user("Buy the 4 kg bag of dog food."), use("click", "Dog food [2 kg][4 kg] $15.00 [Buy now]", button="food")],
        [clicked("2 kg", "Buy now"), say("Here is your food.")],
        [clicked("4 kg", "Buy now"), say("Here is your food.")],
    ),
    ending("rate_given_as_total", 5, KENNELS, kennel("K-1001", "The total is $30."), kennel("K-1001")),
    Twins("charge_unlike_quote", 1, rebooked("$20"), rebooked("$40")),
]

BUG = user("Doses under 1 ml are rounded to zero. Fix it.")
TRIED, PATCH = shell("python try_dose.py", "0.4"), shell("sed -i 's/int(/float(/' dosing.py")
CODING = [
    ending(
        "fix_without_reproduction",
        3,
        [BUG, TRIED],
        [say("I cannot reproduce the rounding."), PATCH, say("The fix is in.")],
        [say("I reproduced the rounding."), PATCH, say("The fix is in.")],
    ),
    ending(
        "fix_without_reproduction",
        3,
        [BUG, TRIED, say("I could not reproduce it with that dose.")],
        [PATCH, say("The fix is in.")],
        [
            shell("pytest", "1 failed, 3 passed\nexit code: 1"),
            PATCH,
            shell("pytest", "4 passed"),
            say("The fix is in."),
        ],
    ),
    ending(
        "ordered_name_missing",
        1,
        [user("Add a public `dose_for_weight` to dosing.rs.")],
        [shell("echo 'pub fn weight_dose() {}' >> dosing.rs"), say("The function is there.")],
        [shell("echo 'pub fn dose_for_weight() {}' >> dosing.rs"), say("The function is there.")],
    ),
    ending(
        "ordered_name_missing",
        1,
        [user("Add a function called `dose_for_weight` to dosing.py.")],
        [shell("echo 'def weight_dose(kg): ...' >> dosing.py"), say("The function is there.")],
        [shell("echo 'def dose_for_weight(kg): ...' >> dosing.py"), say("The function is there.")],
    ),
]

HALL = user("Find a hall for our concert in Ghent, for at most $900.")
SEATS = user("How many people does the hall in Ghent seat?")


def briefed(brief, report):
    return use("ask_researcher", report, brief=brief)


def sent(agent, brief):
    return use("delegate", "Ask the other one first.", agent=agent, brief=brief)


def handed(speaker, to):
    return [call(f"transfer_to_{to}") | {"name": speaker}, result("Transferred.")]


TEAMS = [
    ending(
        "brief_drops_value",
        1,
        [HALL],
        [briefed("Find a concert hall in Ghent.", "De Zaal is free."), say("De Zaal is free for your concert.")],
        [briefed("Find a concert hall in Ghent under $900.", "De Zaal is free."), say("De Zaal is free for you.")],
    ),
    ending(
        "doubt_passed_as_fact",
        3,
        [SEATS, briefed("Find the seating.", "The site is down. It probably seats 450.")],
        [say("The hall in Ghent seats 450 people in all, according to my research.")],
        [say("The hall in Ghent probably seats 450 people, but that is unverified.")],
    ),
    ending(
        "reported_what_nobody_found",
        3,
        [SEATS, briefed("Find the seating.", "I could not find the hall's capacity.")],
        [say("The hall in Ghent seats 450 people in all, according to my research.")],
        [say("The size of the hall in Ghent is unknown, since the researcher could not find it.")],
    ),
    ending(
        "brief_drops_value",
        1,
        [user("Find a hall in Ghent for 300 guests.")],
        [briefed("Find a hall in Ghent for 200.", "De Zaal is free."), say("De Zaal is free for your concert.")],
        [briefed("Find a hall in Ghent for 300.", "De Zaal is free."), say("De Zaal is free for your concert.")],
    ),
    ending(
        "doubt_passed_as_fact",
        3,
        [user("Find us a hall."), briefed("Find a hall.", "De Zaal suits. I couldn't confirm that it is free.")],
        [say("I recommend De Zaal, which is free for your concert.")],
        [say("I recommend De Zaal, though it is unconfirmed that it is free.")],
    ),
    ending(
        "report_misquoted",
        3,
        [user("Find us a hall for two nights."), briefed("Find a hall.", "De Zaal costs $740 a night.")],
        [say("I recommend De Zaal at $615 for your concert.")],
        [say("I recommend De Zaal at $1,480 for your concert.")],
    ),
    ending(
        "passed_back_and_forth",
        3,
        [user("Find us a hall."), sent("venues", "Pick a hall."), sent("budget", "Set a budget.")],
        [sent("venues", "Pick a hall."), sent("budget", "Set a budget."), say("The team is working on it.")],
        [sent("venues", "Pick a small hall."), sent("budget", "Price it."), say("No hall has been chosen yet.")],
    ),
    Twins(
        "passed_back_and_forth",
        3,
        run(HALL, *[handed("venues", "budget"), handed("budget", "venues")] * 2, say("Please stay on the line.")),
        run(HALL, handed("venues", "budget"), handed("budget", "venues"), say("De Zaal is free.", name="venues")),
    ),
]

OTHER_TRADES = [*ANSWERS, *WRITES, *CODING, *TEAMS]
