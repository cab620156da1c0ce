from tests.formats.converted import converted, steps

INDEX = {
    "info": {"agent_info": {"llm": "m"}, "environment_info": {"domain_name": "retail", "policy": "Be fair."}},
    "tasks": [{"id": "7", "user_scenario": {"instructions": "Ask for a refund."}}],
    "simulation_index": [{"id": "s1"}],
}
SIMULATION = {"id": "s1", "task_id": "7", "reward_info": {"reward": 0.0}, "messages": None}


def tick(user=None, agent=None, utterance="u1", **fields):
    chunks = {"user_chunk": user, "agent_chunk": agent}
    return {key: {"content": text, "utterance_ids": [utterance]} for key, text in chunks.items()} | fields


def test_a_folder_of_simulations_takes_its_policy_and_tasks_from_the_results_file(misstep, save):
    save(INDEX, name="run/results.json")
    save(SIMULATION | {"messages": [{"role": "user", "content": "Hi."}]}, name="run/simulations/s1.json")
    (trace,) = converted(misstep, "run")
    assert steps(trace) == [("system", "Be fair."), ("user", "Hi.")]
    assert (trace["task"], trace["model"], trace["goal"], trace["outcome"]) == (
        "retail/7",
        "m",
        "Ask for a refund.",
        "fail",
    )
    assert "`simulations` folder" in misstep("convert", "run/results.json", code=2).stderr


def test_a_voice_runs_ticks_are_joined_into_turns(misstep, save):
    ticks = [
        tick("Ref"),
        tick(),
        tick("und", "One "),
        tick(agent="moment."),
        tick(agent_tool_calls=[{"id": "c", "name": "refund", "arguments": {}}]),
        tick(agent_tool_results=[{"id": "c", "role": "tool", "content": "No.", "error": True}]),
        tick(agent="Sorry."),
        tick(agent="It failed.", utterance="u2"),
        tick("Oh."),
    ]
    assert steps(*converted(misstep, save(SIMULATION | {"ticks": ticks}))) == [
        ("user", "Refund"),
        ("assistant", "One moment."),
        ("assistant", None, "refund"),
        ("error", "No."),
        ("assistant", "Sorry. It failed."),
        ("user", "Oh."),
    ]
