"""Small records in the evaluation tools' formats."""

import json

LAYERS = ("outcome", "trajectory", "constraint", "integrity")


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value, indent=1), encoding="utf-8")
    return path


def turn(role, content, *calls, **extra):
    made = [{"id": f"c{n}", "name": name, "args": arguments} for n, (name, arguments) in enumerate(calls)]
    return {"role": role, "content": content, "tool_calls": made, "tool_results": [], "latency_ms": 0} | extra


def served(name, arguments, returns, **extra):
    return {"tool_name": name, "args": arguments, "result": {"result": json.dumps(returns)}} | extra


def tunnel_run(run_id, *turns, **fields):
    names = {"scenario_id": "renewal", "agent_id": "librarian", "variant_id": "v1", "model": "small"}
    return {"windtunnel_trace": 1, "run_id": run_id, "turns": list(turns)} | names | fields


def tunnel_score(verdict="FAIL", failed=None, **scenario):
    failed = {"outcome": "missing fact groups"} if failed is None and verdict == "FAIL" else failed or {}
    layers = {name: {"passed": name not in failed, "detail": failed.get(name, "")} for name in LAYERS}
    return layers | {"verdict": verdict, "scenario": scenario}


def save_run(folder, run, score=None):
    stem = folder / run["scenario_id"] / f"20260101_{run['run_id']}"
    if score:
        write(stem.with_suffix(".score.json"), score)
    return write(stem.with_suffix(".json"), run)
