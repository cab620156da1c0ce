"""Traces as `misstep convert` prints them."""

import json


def converted(misstep, *arguments):
    """The traces, of which none may come with a warning."""
    done = misstep("convert", "--strict", *arguments)
    return [json.loads(line) for line in done.stdout.splitlines()]


def steps(trace):
    """Each message as its role, its text, and the tools that it calls. A failed result's role is `error`."""
    return [
        (
            "error" if message.get("is_error") else message["role"],
            message["content"],
            *(call["function"]["name"] for call in message.get("tool_calls", ())),
        )
        for message in trace["messages"]
    ]


def findings(misstep, rows, *paths):
    """The kinds that a scan finds, in all runs together."""
    misstep("scan", *paths)
    return sorted(finding["kind"] for trace in rows("traces") for finding in trace["findings"])
