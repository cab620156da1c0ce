import pytest

from tests.formats.converted import converted, findings, steps

ASKED = {"type": "human", "id": "m0", "content": "Find A."}
CALL = {"type": "ai", "id": "m1", "content": "", "tool_calls": [{"name": "lookup", "args": {"id": "A"}, "id": "c1"}]}
RESULT = {"type": "tool", "id": "m2", "content": "found", "tool_call_id": "c1", "status": "success"}
ANSWER = {"type": "ai", "id": "m3", "content": "Here it is."}
STATE = [ASKED, CALL, RESULT, ANSWER]
UPDATES = [
    {"router": None},
    {"model": {"messages": [CALL]}},
    {"tools": {"messages": [RESULT]}},
    {"model": {"messages": ANSWER, "route": "end"}},
]
RUN = [("user", "Find A."), ("assistant", "", "lookup"), ("tool", "found"), ("assistant", "Here it is.")]
INSIDE = ["desk:1e6f5786-3bac-50a7-e853-854569221504"]


@pytest.mark.parametrize(
    "records",
    [
        UPDATES,
        [UPDATES],
        [["updates", update] for update in UPDATES],
        [[["updates", update] for update in UPDATES]],
        [[[], update] for update in UPDATES],
        [[INSIDE, "updates", update] for update in UPDATES],
        [{"type": "updates", "ns": [], "data": update} for update in UPDATES],
        [{"event": "metadata", "data": {"run_id": "r"}}, *({"event": "updates", "data": each} for each in UPDATES)],
        [["messages", [CALL, {"langgraph_node": "model"}]], *(["updates", update] for update in UPDATES)],
    ],
)
def test_a_stream_of_updates_is_one_run_however_its_chunks_are_labelled(misstep, save, records):
    (trace,) = converted(misstep, save(*records))
    assert (steps(trace), trace["gaps"], trace.get("open")) == (RUN[1:], ["The log does not hold the prompt."], None)


@pytest.mark.parametrize(
    "records",
    [
        [{"input": {"messages": [["user", "Find A."]]}, "updates": UPDATES}],
        [{"input": "Find A.", "chunks": [*UPDATES, {"parent": {"messages": STATE}}]}],
        [
            ["values", {"messages": STATE[:1]}],
            *(["updates", each] for each in UPDATES),
            ["values", {"messages": STATE}],
        ],
        [*([INSIDE, update] for update in UPDATES), [[], {"desk": {"messages": STATE}}]],
    ],
)
def test_the_prompt_comes_from_the_input_or_a_whole_state_and_nothing_counts_twice(misstep, save, records):
    (trace,) = converted(misstep, save(*records))
    assert (steps(trace), trace.get("gaps")) == (RUN, None)


def test_runs_are_told_apart_by_their_lists_and_their_states(misstep, save):
    other = [message | {"id": f"x{message['id']}"} for message in STATE]
    graded = [{"id": name, "outcome": "fail", "input": "Find A.", "updates": UPDATES} for name in "ab"]
    assert [(trace["id"], trace["outcome"]) for trace in converted(misstep, save(*graded))] == [
        ("a", "fail"),
        ("b", "fail"),
    ]
    for records in ([UPDATES, UPDATES], [["values", {"messages": state}] for state in (STATE, other)]):
        assert [steps(trace)[-3:] for trace in converted(misstep, save(*records))] == [RUN[1:]] * 2


def test_a_conversation_after_the_updates_is_a_run_of_its_own(misstep, save):
    chat = {"id": "next", "messages": [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]}
    assert [len(trace["messages"]) for trace in converted(misstep, save(*UPDATES, chat))] == [3, 2]


def test_the_same_call_made_twice_counts_twice_and_a_removal_loses_nothing(misstep, save):
    again = [{"node": {"messages": [message | {"id": None}]}} for message in (CALL, RESULT) * 2]
    removal = {"trim": {"messages": [{"type": "remove", "id": "m1", "content": ""}]}}
    assert steps(*converted(misstep, save(*again, removal))) == RUN[1:3] * 2


def test_a_graph_that_a_tool_runs_is_a_sub_agent(misstep, save):
    inner = [["tools:1e6f5786-3bac-50a7-e853-854569221504"], {"model": {"messages": [ANSWER | {"id": "i"}]}}]
    (trace,) = converted(misstep, save([[], UPDATES[1]], inner, *([[], update] for update in UPDATES[2:])))
    assert [message.get("subagent") for message in trace["messages"]] == [None, "sub-agent", None, None]


def test_an_interrupt_leaves_the_run_open_until_it_goes_on(misstep, rows, save):
    paused = [UPDATES[1], {"__interrupt__": [{"value": "Look it up?"}]}]
    (trace,) = converted(misstep, file := save(*paused))
    assert (trace["open"], trace["stop_reason"], findings(misstep, rows, file)) == (True, "paused", [])
    (trace,) = converted(misstep, save(*paused, {"review": {"messages": [CALL]}}, *UPDATES[2:]))
    assert (steps(trace), trace.get("open"), trace.get("stop_reason")) == (RUN[1:], None, None)


def test_messages_saved_as_text_are_refused_with_the_cure(misstep, save):
    file = save({"model": {"messages": ["content='Hi.' additional_kwargs={} response_metadata={}"]}})
    assert "model_dump()" in misstep("convert", file, code=2).stderr
