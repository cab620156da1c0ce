"""The fixtures are `JSON.stringify(await generateText(...))` from each major version, with a scripted model."""

import json
from pathlib import Path

import pytest

from tests.formats.converted import converted, steps

VERSIONS = (4, 5, 6, 7)
ASKED = ("user", "Refund A.")
ERRORS = {4: ("tool", '{"error": "card expired"}'), 7: ("error", "Error: card expired")}


def result_of(version):
    return json.loads((Path(__file__).parent / "fixtures" / f"vercel-ai-{version}.json").read_bytes())


def work(version):
    return [
        ("assistant", "Looking.", "lookup", "lookup"),
        ("tool", '{"id": "A", "ok": true}'),
        ("tool", '{"id": "B", "ok": true}'),
        ("assistant", None, "refund"),
        ERRORS.get(version, ("error", "card expired")),
        ("assistant", "Could not refund A."),
    ]


@pytest.mark.parametrize("version", VERSIONS[:3])
def test_a_result_has_its_prompt_and_tools_from_the_request_to_the_provider(misstep, save, version):
    (trace,) = converted(misstep, save(result_of(version)))
    assert steps(trace) == [("system", "Be brief."), ASKED, *work(version)]
    assert (trace["model"], trace["usage"]) == ("mock-1", {"input_tokens": 30, "output_tokens": 6})
    assert ([tool["function"]["name"] for tool in trace["tools"]], trace.get("open")) == (["lookup", "refund"], None)


def test_a_result_without_the_request_says_that_the_prompt_is_missing(misstep, save):
    (trace,) = converted(misstep, save(result_of(7)))
    assert (steps(trace), trace["gaps"]) == (work(7), ["The log does not hold the prompt."])


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("asked", [{"prompt": "Refund A."}, {"messages": [{"role": "user", "content": "Refund A."}]}])
def test_the_prompt_and_the_outcome_may_be_saved_beside_the_result(misstep, save, version, asked):
    result, about = result_of(version), asked | {"id": "r1", "outcome": "fail"}
    for trace in converted(misstep, save(about | {"steps": result["steps"]}, about | {"result": result})):
        assert (trace["id"], trace["outcome"], steps(trace)[-7:]) == ("r1", "fail", [ASKED, *work(version)])


@pytest.mark.parametrize("version", VERSIONS)
def test_steps_alone_are_a_run_for_each_list_or_for_each_first_step(misstep, save, version):
    listed = result_of(version)["steps"]
    for records in ((listed, listed), (*listed, *listed), ([listed, listed],)):
        assert [steps(trace)[-6:] for trace in converted(misstep, save(*records))] == [work(version)] * 2


def test_steps_beside_the_whole_conversation_are_not_read_twice(misstep, save):
    listed = result_of(5)["steps"]
    for count in (2, 3):
        whole = [{"role": "user", "content": "Refund A."}, *listed[count - 1]["response"]["messages"]]
        (trace,) = converted(misstep, save({"messages": whole, "steps": listed[:count]}))
        assert steps(trace) == [ASKED, *work(5)[: count + 3]]


def test_a_thrown_error_is_an_error_though_its_text_was_not_saved(misstep, save):
    listed = [{key: step[key] for key in ("content", "finishReason")} for step in result_of(5)["steps"]]
    assert steps(*converted(misstep, save(listed)))[-2] == ("error", "The tool threw an error.")


def test_a_call_with_no_result_leaves_the_run_open(misstep, save):
    call = {"type": "tool-call", "toolCallId": "c1", "toolName": "refund", "input": {}}
    asks = {"type": "tool-approval-request", "approvalId": "a", "toolCall": call}
    (trace,) = converted(
        misstep, save({"prompt": "Refund A.", "steps": [{"content": [call, asks], "finishReason": "tool-calls"}]})
    )
    assert (steps(trace), trace["open"]) == ([ASKED, ("assistant", None, "refund")], True)
