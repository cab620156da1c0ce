"""Which column of a table holds what."""

import re
from collections.abc import Iterable, Mapping, Sequence

from misstep.core.errors import InputError
from misstep.core.text import first_few

_GROUPS = (
    "conversation_id conv_id convo_id dialogue_id dialog_id chat_id thread_id session_id trace_id run_id episode_id"
)
# For each field, the names that its column goes by, likeliest first.
_ABOUT_A_RUN = {
    "task": "task task_id test_case_id test_case scenario scenario_id",
    "agent": "agent agent_name agent_id",
    "model": "model model_name model_id llm",
    "outcome": "outcome passed pass pass_fail success successful succeeded is_success verdict correct is_correct",
    "failed": "failed fail is_failed failure",
    "score": "score rating",
    "reward": "reward",
    "goal": "goal",
    "expected": "expected expected_output expected_answer reference reference_answer ground_truth",
    "stop_reason": "stop_reason ended_reason end_reason termination_reason disconnection_reason",
    "system": "system_prompt system instructions",
    "tools": "tools",
    "time": "timestamp time created_at date_time sent_at started_at start_time created ts time_utc timestamp_utc start",
    "date": "date day",
    "turn": "turn turn_index turn_idx turn_number turn_no message_index message_number step step_index seq sequence "
    "position turn_id index idx order",
    "tool_name": "tool_name tool function_name function tool_called tool_call_function",
    "arguments": "arguments tool_arguments tool_args tool_input args function_arguments parameters params",
    "result": "tool_result tool_output tool_response function_result observation",
    "tool_calls": "tool_calls function_call",
    "is_error": "is_error tool_error",
    "error": "error error_message tool_call_error",
}
PER_MESSAGE = {
    "role": "role speaker_role message_role author_role sender_type speaker sender author from participant actor who",
    "content": "content text message utterance message_text message_content body msg transcript value parts",
    "id": f"{_GROUPS} sample_id conversation session thread chat dialogue ticket_id call_sid call_id call id",
    "name": "name speaker_name speaker",
    "tool_call_id": "tool_call_id tool_use_id call_id",
    **_ABOUT_A_RUN,
    "result": f"{_ABOUT_A_RUN['result']} result output",
    "is_error": f"{_ABOUT_A_RUN['is_error']} tool_status status",
}
PER_CONVERSATION = {
    "messages": "messages conversation conversations transcript traj trajectory chat_history history dialogue dialog "
    "chat turns messages_json",
    "input": "input user_input user_message prompt question query request instruction user customer",
    "output": "output agent_response assistant_response assistant_message bot_response response answer completion "
    "actual_output reply assistant bot",
    "id": f"{_GROUPS} id ticket_id call_sid call_id",
    **_ABOUT_A_RUN,
    "outcome": f"{_ABOUT_A_RUN['outcome']} result",
}
FIELDS = sorted({*PER_MESSAGE, *PER_CONVERSATION})
_MOST_LISTED = 30
PER_LABEL = {
    "trace": "trace trace_id id",
    "reviewer": "reviewer",
    "verdict": "verdict",
    "impact": "impact",
    "step": "step root_step",
    "mode": "mode",
    "note": "note notes",
    "ref": "ref",
}


def plain(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


GROUP_NAMES = frozenset(map(plain, _GROUPS.split()))
KNOWN_NAMES = frozenset(
    plain(name)
    for table in (PER_MESSAGE, PER_CONVERSATION, PER_LABEL)
    for names in table.values()
    for name in names.split()
)


def listed(columns: Sequence[str]) -> str:
    return first_few((column[:40] for column in columns), _MOST_LISTED)


def match(columns: Iterable[str], names: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """Each field's column: the one given for it, else the first that goes by one of its names. None serves twice."""
    free = {plain(column): column for column in reversed(list(columns))}
    found = {field: free[plain(name)] for field, name in given.items() if field in names and plain(name) in free}
    free = {key: column for key, column in free.items() if column not in found.values()}
    for field, spellings in names.items():
        if field not in given and (key := next((key for key in map(plain, spellings.split()) if key in free), None)):
            found[field] = free.pop(key)
    return found


def check_given(columns: Sequence[str], given: Mapping[str, str]) -> None:
    for field, name in given.items():
        if field not in FIELDS:
            raise InputError(
                f"{field} is not a field. In --column FIELD=NAME, FIELD is one of {', '.join(FIELDS)}, "
                f"and NAME is one of the table's columns: {listed(columns)}"
            )
        if plain(name) not in map(plain, columns):
            raise InputError(f"no column is named {name}. In --column {field}=NAME, give one of: {listed(columns)}")


def guess_layout(columns: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Each field's column. There is a `role` among the fields only where a row is one message."""
    per_message, per_conversation = match(columns, PER_MESSAGE, given), match(columns, PER_CONVERSATION, given)
    says_something = not per_message.keys().isdisjoint(("content", "tool_calls", "tool_name", "result"))
    # A list of calls has a `transcript` too, and its `from` is a phone number.
    is_call_list = per_message.get("content") == per_conversation.get("messages", "") and "role" not in given
    if is_call_list and plain(per_message.get("role", "")) not in ("role", "speaker"):
        says_something = False
    if "role" in per_message and says_something and given.keys().isdisjoint(("messages", "input", "output")):
        return per_message
    has_exchange = {"input", "output"} <= per_conversation.keys()
    if "messages" in per_conversation and not (has_exchange and "history" in plain(per_conversation["messages"])):
        unused = {"messages"} if has_exchange and given.keys() & {"input", "output"} else {"input", "output"}
        return {field: column for field, column in per_conversation.items() if field not in unused}
    if has_exchange:
        return per_conversation
    raise InputError(
        f"not traces: it is a table, but its columns were not recognised: {listed(columns)}. Name them with "
        "--column FIELD=NAME: id, role and content for a row per message; messages, or input and output, for a row "
        "per conversation."
    )
