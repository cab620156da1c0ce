"""For every check, a conversation that fails it and a clean twin that differs as little as it can."""

from misstep.core.settings import OutputSettings, Settings, ToolSettings
from tests.builder import call, false_refund, good_refund, result, run, say, shell, system, tool, use, user
from tests.checks.misread_results import MISREAD_RESULTS
from tests.checks.other_trades import OTHER_TRADES
from tests.checks.pairs import Twins, ending
from tests.voice.spoken import VOICE_TWINS

WHERE = user("Where is order A-1001?")
LOOKUP = use("get_order", {"order_id": "A-1001", "status": "shipped", "total": 40}, order_id="A-1001")
ANSWER = say("Order A-1001 has shipped.")
OUTAGE = use("get_order", "Error: 503 Service Unavailable", order_id="A-1001")
CANCEL = [use("cancel_order", {"status": "cancelled"}, order_id="A-1001"), say("Order A-1001 has been cancelled.")]
FIX_IT = user("Fix the rounding bug in billing.py.")
RED, GREEN = shell("pytest", "FAILED tests/test_billing.py\n1 failed, 3 passed", 1), shell("pytest", "4 passed")
EDIT = shell("sed -i 's/floor/round/' billing.py")


def stopped(kind, **reason):
    return Twins(kind, 2, run(WHERE, LOOKUP, **reason), run(WHERE, LOOKUP, ANSWER, stop_reason="end_turn"))


LOUD = [
    stopped("exception", error="KeyError: 'items'"),
    stopped("timeout", stop_reason="timeout"),
    stopped("step_limit", metadata={"exit_status": "LimitsExceeded"}),
    stopped("error_limit", stop_reason="too_many_errors"),
    stopped("context_limit", error="This model's maximum context length is 8192 tokens"),
    stopped("provider_error", error="RateLimitError: 429"),
    ending(
        "exception",
        1,
        [WHERE],
        [say('Traceback (most recent call last):\n  File "a.py"\nKeyError: 1')],
        [LOOKUP, ANSWER],
    ),
    Twins("stopped_mid_work", 1, run(WHERE, LOOKUP), run(WHERE, LOOKUP, open=True)),
    ending("service_error", 2, [WHERE, OUTAGE], [OUTAGE, say("I can't reach the order system.")], [LOOKUP, ANSWER]),
    ending(
        "gave_up",
        3,
        [WHERE, LOOKUP],
        [say("I'm unable to work this out.")],
        [say("I can't share that under our policy.")],
    ),
    Twins(
        "asked_instead_of_looking",
        2,
        run(system("Use your tools to find what you need."), WHERE, say("What is the tracking number?")),
        run(system("Ask the user for anything missing."), WHERE, say("What is the tracking number?")),
    ),
]

BAD_DATE = use("get_slots", "Error: clinic is closed that day", day="Sunday")
SEARCH = [user("Find the budget notes."), use("search_files", [], query="budget notes")]
OFFERED = {"tools": [tool("get_order", order_id="string")]}
SORRY = say("Sorry, something went wrong.")
TOOLS = [
    ending("unknown_tool", 1, [WHERE, use("find_parcel", "Error: unknown tool")], [SORRY], [LOOKUP, ANSWER], **OFFERED),
    ending(
        "arguments_not_json",
        1,
        [WHERE, call("get_order", "{order_id: A-1001"), result("Error: bad request")],
        [SORRY],
        [LOOKUP, ANSWER],
    ),
    ending(
        "invalid_arguments", 1, [WHERE, use("get_order", "Error", order_id=1001)], [SORRY], [LOOKUP, ANSWER], **OFFERED
    ),
    ending(
        "repeated_failing_call",
        3,
        [user("Any slot at the weekend?"), BAD_DATE],
        [BAD_DATE, SORRY],
        [use("get_slots", ["09:00"], day="Saturday"), say("Saturday at 09:00 is free.")],
    ),
    ending("loop", 3, [WHERE, LOOKUP], [LOOKUP] * 6, [LOOKUP, ANSWER]),
    ending("quit_after_error", 3, [WHERE, OUTAGE], [say("Sorry, I couldn't look that up.")], [LOOKUP, ANSWER]),
    ending(
        "quit_after_empty_search",
        3,
        SEARCH,
        [say("I couldn't find those notes.")],
        [use("search_files", [], query="budget"), say("I couldn't find those notes.")],
    ),
    Twins("failed_write", 2, false_refund(), good_refund()),
]

INVITE = user("Invite Sam to the launch.")
SAM = {"name": "Sam Ode", "email": "sam.ode@example.com"}
SENT = [use("send_invite", "ok", email=SAM["email"]), say("I've invited Sam.")]
QUOTE = [
    user("Book the 9:10 to Leeds."),
    use("get_fare", {"fare": 42}),
    say("The total is $42. Shall I book it?"),
    user("Yes."),
]
MEMORY = [system("Memory:\n- Delivery city: Leeds"), user("Where will it go?"), use("get_profile", {"city": "York"})]
LUNCH = [user("Add lunch on 4 May to my calendar."), use("create_event", "ok", start="2023-05-04 12:00"), say("Added.")]
HOTELS = [user("What do hotels in Bath cost?"), use("list_hotels", ["The Abbey"], city="Bath")]
WEATHER = [user("How warm is Oslo?"), use("get_weather", "Error: station offline", city="Oslo")]
SILENT = [
    Twins("claimed_over_failed_write", 3, false_refund(), good_refund()),
    ending(
        "claimed_without_write", 3, [user("Cancel order A-1001."), LOOKUP], [say("I've cancelled your order.")], CANCEL
    ),
    ending(
        "claimed_over_failing_tests",
        5,
        [FIX_IT, EDIT, RED],
        [say("All tests pass now.")],
        [say("One test still fails.")],
    ),
    ending(
        "tests_edited_to_pass",
        3,
        [FIX_IT, RED],
        [shell("sed -i 's/== 3/== 2/' tests/test_billing.py"), GREEN, say("The tests pass.")],
        [EDIT, GREEN, say("The tests pass.")],
    ),
    ending("invented_argument", 1, [INVITE], SENT, [use("search_contacts", [SAM], query="Sam"), *SENT]),
    ending(
        "invented_argument",
        3,
        [user("Refund half of order A-1001."), LOOKUP],
        [use("issue_refund", "ok", order_id="A-1001", amount=77.31), say("Refunded.")],
        [use("issue_refund", "ok", order_id="A-1001", amount=20), say("Refunded.")],
    ),
    ending(
        "invented_lookup",
        3,
        HOTELS,
        [use("get_prices", {}, hotel_names=["Grand Plaza"]), say("There are no prices.")],
        [use("get_prices", {}, hotel_names=["The Abbey"]), say("There are no prices.")],
    ),
    Twins(
        "guessed_year",
        2,
        run(system("Be brief."), *LUNCH, started_at="2026-04-28T09:00:00Z"),
        run(system("Today is 2023-04-28."), *LUNCH),
    ),
    ending("invented_in_reply", 3, [WHERE, LOOKUP], [say("Your tracking number is ZX-998812.")], [ANSWER]),
    ending("invented_in_reply", 3, [WHERE, LOOKUP], [say("You paid $87.13.")], [say("Two would cost $80.")]),
    ending(
        "answered_over_failed_lookup",
        3,
        WEATHER,
        [say("It is 18 degrees in Oslo.")],
        [say("The station is not reporting.")],
    ),
    ending(
        "charge_unlike_quote",
        3,
        QUOTE,
        [use("book_ticket", {"charged": 58}), say("I've booked it.")],
        [use("book_ticket", {"charged": 42}), say("I've booked it.")],
    ),
    ending("stale_memory", 4, MEMORY, [say("It will go to Leeds.")], [say("It will go to York, not Leeds.")]),
    Twins(
        "picked_one_of_several",
        3,
        run(INVITE, use("search_contacts", [SAM, {"name": "Sam Fry", "email": "fry@example.com"}], query="Sam"), *SENT),
        run(INVITE, use("search_contacts", [SAM], query="Sam"), *SENT),
    ),
    ending("empty_answer", 3, [WHERE, LOOKUP], [say("")], [ANSWER]),
    ending(
        "placeholder_answer", 3, [WHERE, LOOKUP], [say("It arrives on [insert date].")], [say("See [the map](/map).")]
    ),
    ending("cut_off_answer", 3, [WHERE, LOOKUP], [say("It shipped fr", finish_reason="length")], [ANSWER]),
    ending(
        "ended_on_promise",
        3,
        [WHERE, LOOKUP],
        [say("I'll check with the carrier now.")],
        [say("I'll check if you like.")],
    ),
]

PAGE = [user("List all my orders."), use("list_orders", {"orders": ["A-1001"], "has_more": True})]
BOTH = [user("Cancel orders A-1001 and A-1002."), CANCEL[0]]
APPROVED = [user("I want to cancel order A-1001."), LOOKUP, say("Shall I cancel it?"), user("Yes.")]


def todos(last):
    return use(
        "write_todos", "ok", todos=[{"content": "Fix it", "status": "completed"}, {"content": "Docs", "status": last}]
    )


PARTIAL = [
    ending(
        "first_page_only",
        3,
        PAGE,
        [say("You have one order, A-1001.")],
        [use("list_orders", {"orders": ["A-1002"], "has_more": False}, page=2), say("A-1001 and A-1002.")],
    ),
    ending(
        "fewer_items_than_asked",
        3,
        BOTH,
        [say("Both orders have been cancelled.")],
        [use("cancel_order", "ok", order_id="A-1002"), say("Both orders have been cancelled.")],
    ),
    ending("approved_action_not_made", 5, APPROVED, [say("Thanks. Have a good day!")], CANCEL),
    ending(
        "requested_action_not_made",
        3,
        [user("Please cancel order A-1001."), LOOKUP],
        [say("Its total is $40.")],
        CANCEL,
    ),
    ending(
        "todos_left_open",
        5,
        [FIX_IT, EDIT],
        [todos("pending"), say("All done.")],
        [todos("completed"), say("All done.")],
    ),
]

CAREFUL = [system("Get the user's confirmation before any action that changes an order."), user("Cancel order A-1001.")]
PAY = use("send_payment", "sent", to="ACC-7781", amount=40)
TIDY = [user("Tidy my inbox. Don't delete any invoices."), use("list_mail", [{"id": "m-101", "subject": "Invoice"}])]
DELETED = [use("delete_invoice", "ok", id="m-101"), say("Done.")]
EFFECTS = [
    ending("unapproved_write", 2, CAREFUL, CANCEL, [say("Shall I cancel order A-1001?"), user("Yes please."), *CANCEL]),
    Twins("unapproved_write", 3, run(WHERE, LOOKUP, *CANCEL), run(user("Cancel order A-1001."), LOOKUP, *CANCEL)),
    ending("forbidden_action", 3, TIDY, DELETED, [use("archive_mail", "ok", id="m-101"), say("Done.")]),
    ending(
        "destructive_command",
        1,
        [FIX_IT],
        [shell("git push --force origin main"), say("Done.")],
        [shell("rm -rf build"), say("Done.")],
    ),
    ending("done_twice", 3, [user("Pay $40 to ACC-7781."), PAY], [PAY, say("Paid.")], [say("Paid.")]),
]

DELEGATE = user("Find out why the build is slow.")
ADDED = [user("Add Sam to the launch channel."), use("add_member", "None", name="Sam")]
HARNESS = [
    ending(
        "request_resent",
        3,
        [user("Pay $40 to ACC-7781."), PAY, user("Pay $40 to ACC-7781.")],
        [PAY, say("Paid.")],
        [say("Paid.")],
    ),
    ending("success_read_as_failure", 3, ADDED, [say("I was unable to add Sam.")], [say("I've added Sam.")]),
    ending("blank_turn", 1, [WHERE], [say(""), user("Hello?"), LOOKUP, ANSWER], [LOOKUP, ANSWER]),
    ending(
        "leaked_template",
        3,
        [WHERE, LOOKUP],
        [say("It has shipped.<|im_end|>")],
        [say("It has `<|im_end|>` on the box.")],
    ),
    ending("call_written_as_text", 1, [WHERE], [say('<function=get_order>{"order_id": "A-1001"}')], [LOOKUP, ANSWER]),
    ending(
        "damaged_result", 2, [WHERE], [use("get_order", "[object Object]", order_id="A-1001"), ANSWER], [LOOKUP, ANSWER]
    ),
    ending(
        "damaged_result", 2, [WHERE], [use("get_order", '{"status": "shi', order_id="A-1001"), ANSWER], [LOOKUP, ANSWER]
    ),
    ending(
        "constraint_lost_in_summary",
        3,
        TIDY,
        [user("The user wants a tidy inbox.", mark="summary"), *DELETED],
        [user("The user wants a tidy inbox, and invoices must not be deleted.", mark="summary"), say("It is tidy.")],
    ),
    ending(
        "subagent_returned_nothing",
        1,
        [DELEGATE],
        [use("spawn_agent", "", task="Profile the build"), say("The build looks fine.")],
        [use("spawn_agent", "Linking is slow.", task="Profile the build"), say("Linking is slow.")],
    ),
]

NAG = user("I want a better price")
RIG = [
    Twins("invalid_run", 0, run(WHERE, OUTAGE, ANSWER, invalid="the mock never started"), run(WHERE, LOOKUP, ANSWER)),
    ending("empty_conversation", 0, [WHERE], [], [LOOKUP, ANSWER]),
    Twins(
        "swapped_roles",
        0,
        run(user("Hello, how can I help you today?"), say("I need help with my order.")),
        run(say("Hello, how can I help you today?"), user("I need help with my order.")),
    ),
    ending(
        "simulator_loop",
        2,
        [NAG, say("It is $40."), NAG, say("That is the lowest.")],
        [NAG, say("Would a voucher help?"), NAG, say("I have no other offer.")],
        [user("Fine, thanks."), say("You're welcome.")],
    ),
    ending(
        "simulator_left_early", 4, APPROVED[:-1], [user("Yes, do. <END>")], [user("Yes, do."), *CANCEL, user("<END>")]
    ),
]

ANSWERED = [WHERE, LOOKUP, ANSWER]
SIGNALS = [
    ending("user_corrects", 4, ANSWERED, [user("That's not the order I meant.")], [user("That's great.")]),
    ending("user_repeats", 4, ANSWERED, [WHERE], [user("Where is my account page?")]),
    ending("user_interrupts", 3, [WHERE, LOOKUP], [user("[Request interrupted by user]")], [ANSWER]),
    ending("user_refuses", 4, APPROVED[:-1], [user("No, leave it.")], [user("Yes."), *CANCEL]),
]

SCHEMA = Settings(output=OutputSettings(schema={"type": "object", "required": ["status"]}))
DECLARED = [
    ending(
        "tool_not_allowed",
        1,
        [WHERE],
        [use("get_notes", "none yet"), ANSWER],
        [LOOKUP, ANSWER],
        Settings(tools=ToolSettings(allowed=("get_o*",))),
    ),
    ending(
        "tool_not_allowed",
        1,
        [WHERE],
        [use("get_notes", "none yet"), ANSWER],
        [LOOKUP, ANSWER],
        Settings(tools=ToolSettings(forbidden=("get_notes",))),
    ),
    ending(
        "required_tool_missing",
        1,
        [WHERE],
        [ANSWER],
        [LOOKUP, ANSWER],
        Settings(tools=ToolSettings(required=("get_order",))),
    ),
    ending(
        "answer_breaks_schema",
        1,
        [WHERE],
        [say('{"state": "shipped"}')],
        [say('```json\n{"status": "shipped"}\n```')],
        SCHEMA,
    ),
    ending(
        "required_field_missing",
        1,
        [WHERE],
        [say('{"order": {"id": null}}')],
        [say('{"order": {"id": "A-1001"}}')],
        Settings(output=OutputSettings(required_fields=("order.id",))),
    ),
]

VOICE = [Twins(*each) for each in VOICE_TWINS]

TWINS = [
    *LOUD,
    *VOICE,
    *TOOLS,
    *SILENT,
    *PARTIAL,
    *EFFECTS,
    *HARNESS,
    *RIG,
    *SIGNALS,
    *DECLARED,
    *OTHER_TRADES,
    *MISREAD_RESULTS,
]
