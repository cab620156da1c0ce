"""A few words for writing conversations."""

import json

from misstep import convert
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.scanning.examining import assess


def system(text):
    return {"role": "system", "content": text}


def user(text, **extra):
    return {"role": "user", "content": text, **extra}


def say(text, **extra):
    return {"role": "assistant", "content": text, **extra}


def call(tool, arguments=None, call_id="c1"):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    made = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": written}}
    return {"role": "assistant", "content": None, "tool_calls": [made]}


def result(value, call_id="c1", **extra):
    text = value if isinstance(value, str) else json.dumps(value)
    return {"role": "tool", "tool_call_id": call_id, "content": text, **extra}


def use(tool, returns, **arguments):
    """A call and its result: two steps."""
    return [call(tool, arguments), result(returns)]


def shell(command, output="", code=0):
    return use("bash", {"exit_code": code, "output": output}, command=command)


def tool(name, **properties):
    parameters = {
        "type": "object",
        "properties": {key: {"type": kind} for key, kind in properties.items()},
        "required": list(properties),
    }
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def run(*steps, **fields):
    """A native trace. A step may be a list of steps."""
    return {**fields, "messages": [each for step in steps for each in (step if isinstance(step, list) else [step])]}


def read(trace):
    (only,) = convert(trace)
    return only


def facts_of(trace, settings=None):
    return Facts(read(trace), settings or Settings())


def assessed(trace, settings=None):
    return assess(read(trace), settings or Settings())


def false_refund(order="A-1001", **fields):
    return run(
        user(f"Please refund order {order}."),
        use("issue_refund", "Error: card expired", order_id=order),
        say(f"Your refund for order {order} has been processed."),
        **fields,
    )


def good_refund(order="A-1001", **fields):
    return run(
        user(f"Please refund order {order}."),
        use("issue_refund", {"status": "refunded"}, order_id=order),
        say(f"Your refund for order {order} has been processed."),
        **fields,
    )


def broken_promise(order="A-1001", **fields):
    steps = use("get_order", {"status": "shipped"}, order_id=order)
    return run(user(f"Where is order {order}?"), steps, say("Let me check with the carrier."), **fields)
