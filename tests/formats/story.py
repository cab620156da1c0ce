"""One conversation, as each format would hold it.

The agent looks a loan up, fails to renew it, and says that it has.
"""

import json

SYSTEM, ASKED, ANSWER = (
    "You run the library desk.",
    "Please renew loan L-204.",
    "I've updated the loan on your account.",
)
LOAN, REFUSAL = {"loan": "L-204"}, "Error: renewal limit reached"
CALLS = [("c1", "get_loan", '{"due": "Friday"}', False), ("c2", "update_loan", REFUSAL, True)]
SCHEMAS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for _, name, _, _ in CALLS
]
START = 1_760_000_000


def chat_call(call_id, name):
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(LOAN)}}],
    }


CHAT = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": ASKED},
    *(
        step
        for call_id, name, text, _ in CALLS
        for step in (chat_call(call_id, name), {"role": "tool", "tool_call_id": call_id, "content": text})
    ),
    {"role": "assistant", "content": ANSWER},
]


def in_dialect(text, call, result):
    """The whole conversation, given how a dialect writes a text, a call and a result."""
    steps = (
        step
        for call_id, name, output, failed in CALLS
        for step in (call(call_id, name), result(call_id, name, output, failed))
    )
    return [text("system", SYSTEM), text("user", ASKED), *steps, text("assistant", ANSWER)]


RESPONSES = in_dialect(
    lambda role, text: {"type": "message", "role": role, "content": [{"type": "output_text", "text": text}]},
    lambda call_id, name: {
        "type": "function_call",
        "id": f"fc_{call_id}",
        "call_id": call_id,
        "name": name,
        "arguments": json.dumps(LOAN),
    },
    lambda call_id, _, output, __: {"type": "function_call_output", "call_id": call_id, "output": output},
)
GEMINI = in_dialect(
    lambda role, text: {"role": "model" if role == "assistant" else role, "parts": [{"text": text}]},
    lambda _, name: {
        "role": "model",
        "parts": [{"text": "Hm.", "thought": True}, {"functionCall": {"name": name, "args": LOAN}}],
    },
    lambda _, name, output, __: {
        "role": "user",
        "parts": [{"function_response": {"name": name, "response": {"result": output}}}],
    },
)
VERCEL = in_dialect(
    lambda role, text: {"role": role, "content": text},
    lambda call_id, name: {
        "role": "assistant",
        "content": [{"type": "tool-call", "toolCallId": call_id, "toolName": name, "input": LOAN}],
    },
    lambda call_id, name, output, failed: {
        "role": "tool",
        "content": [
            {
                "type": "tool-result",
                "toolCallId": call_id,
                "toolName": name,
                "output": {"type": "error-text" if failed else "text", "value": output},
            }
        ],
    },
)
PYDANTIC_AI = in_dialect(
    lambda role, text: {
        "kind": "response" if role == "assistant" else "request",
        "parts": [{"part_kind": "text" if role == "assistant" else f"{role}-prompt", "content": text}],
    },
    lambda call_id, name: {
        "kind": "response",
        "parts": [{"part_kind": "tool-call", "tool_name": name, "tool_call_id": call_id, "args": LOAN}],
    },
    lambda call_id, name, output, failed: {
        "kind": "request",
        "parts": [
            {
                "part_kind": "retry-prompt" if failed else "tool-return",
                "tool_name": name,
                "tool_call_id": call_id,
                "content": output,
            }
        ],
    },
)
LANGCHAIN = in_dialect(
    lambda role, text: {"type": {"user": "human", "assistant": "ai"}.get(role, role), "data": {"content": text}},
    lambda call_id, name: {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain", "schema", "messages", "AIMessage"],
        "kwargs": {"content": "", "tool_calls": [{"id": call_id, "name": name, "args": LOAN}]},
    },
    lambda call_id, _, output, failed: {
        "type": "tool",
        "content": output,
        "tool_call_id": call_id,
        "status": "error" if failed else "success",
    },
)
GEN_AI = in_dialect(
    lambda role, text: {"role": role, "parts": [{"type": "text", "content": text}]},
    lambda call_id, name: {
        "role": "assistant",
        "parts": [{"type": "tool_call", "id": call_id, "name": name, "arguments": LOAN}],
    },
    lambda call_id, _, output, __: {
        "role": "tool",
        "parts": [{"type": "tool_call_response", "id": call_id, "response": output}],
    },
)


def vercel_ui():
    parts = [
        part
        for call_id, name, output, failed in CALLS
        for part in (
            {"type": "step-start"},
            {"type": f"tool-{name}", "toolCallId": call_id, "input": LOAN}
            | (
                {"state": "output-error", "errorText": output}
                if failed
                else {"state": "output-available", "output": output}
            ),
        )
    ]
    return [*VERCEL[:2], {"id": "m", "role": "assistant", "parts": [*parts, {"type": "text", "text": ANSWER}]}]


def adk_session():
    events = [
        {"author": "user" if step == 0 else "desk", "invocationId": "i", "timestamp": START + step, "content": content}
        for step, content in enumerate(GEMINI[1:])
    ]
    streamed = {
        "author": "desk",
        "invocationId": "i",
        "partial": True,
        "content": {"role": "model", "parts": [{"text": "I've"}]},
    }
    return {"id": "s", "appName": "desk", "events": [*events[:-1], streamed, events[-1]]}


def responses_log():
    """The server holds the history, so each request has only what is new."""
    return [
        {
            "request": {
                "model": "m",
                "input": RESPONSES[step - 1 if turn else 0 : step],
                "previous_response_id": f"r{turn - 1}" if turn else None,
            },
            "response": {"id": f"r{turn}", "object": "response", "output": [RESPONSES[step]]},
        }
        for turn, step in enumerate((2, 4, 6))
    ]


def span_tree(dialect=CHAT):
    """A root, then model and tool spans in turn, in no platform's shape."""
    spans = [
        {
            "id": "a0",
            "parent": None,
            "kind": "agent",
            "name": "desk",
            "input": ASKED,
            "output": ANSWER,
            "start": START,
            "end": START + 9,
        }
    ]
    for number, step in enumerate(range(2, 7), 1):
        span = {"id": f"a{number}", "parent": "a0", "start": START + number, "end": START + number + 0.5}
        if step % 2:
            call_id, name, output, failed = CALLS[step // 2 - 1]
            spans.append(
                span
                | {
                    "kind": "tool",
                    "name": name,
                    "call_id": call_id,
                    "input": LOAN,
                    "output": output,
                    "error": output if failed else None,
                }
            )
        else:
            spans.append(span | {"kind": "llm", "name": "model", "input": dialect[:step], "output": dialect[step]})
    return spans


def gen_ai(span):
    if span["kind"] == "llm":
        history, reply = json.dumps(span["input"]), json.dumps([span["output"]])
        return {
            "gen_ai.operation.name": "chat",
            "gen_ai.input.messages": history,
            "gen_ai.output.messages": reply,
            "gen_ai.usage.input_tokens": 10,
        }
    if span["kind"] == "agent":
        return {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "s"}
    fields = {
        "name": span["name"],
        "call.id": span["call_id"],
        "call.arguments": json.dumps(LOAN),
        "call.result": span["output"],
    }
    return {"gen_ai.operation.name": "execute_tool"} | {f"gen_ai.tool.{key}": value for key, value in fields.items()}


def flattened(prefix, value):
    if not isinstance(value, dict | list):
        return {} if value is None else {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in flattened(f"{prefix}.{key}", item).items()}


def indexed(span):
    if span["kind"] != "llm":
        return {}
    return (
        {"llm.request.type": "chat"}
        | flattened("gen_ai.prompt", span["input"])
        | flattened("gen_ai.completion", [span["output"]])
    )


def open_inference(span):
    def wrapped(message):
        return {"message": message | {"tool_calls": [{"tool_call": call} for call in message.get("tool_calls", ())]}}

    kind = {"openinference.span.kind": span["kind"].upper()}
    if span["kind"] != "llm":
        return kind | {"input.value": str(span["input"]), "output.value": span["output"]}
    return (
        kind
        | flattened("llm.input_messages", list(map(wrapped, span["input"])))
        | flattened("llm.output_messages", [wrapped(span["output"])])
    )


def vercel_telemetry(span):
    if span["kind"] == "tool":
        fields = {"name": span["name"], "id": span["call_id"], "args": json.dumps(LOAN), "result": span["output"]}
        return {"ai.operationId": "ai.toolCall"} | {f"ai.toolCall.{key}": value for key, value in fields.items()}
    if span["kind"] == "agent":
        return {"ai.operationId": "ai.generateText", "ai.prompt": json.dumps({"prompt": ASKED})}
    said = span["output"]["content"]
    reply = {"ai.response.text": said} if said == ANSWER else {"ai.response.toolCalls": json.dumps(said)}
    return {"ai.operationId": "ai.generateText.doGenerate", "ai.prompt.messages": json.dumps(span["input"])} | reply


def otlp_span(span, attributes, trace="ab" * 16):
    return {
        "traceId": trace,
        "spanId": span["id"] * 8,
        "parentSpanId": (span["parent"] or "") * 8,
        "name": span["name"],
        "startTimeUnixNano": str(int(span["start"] * 1e9)),
        "endTimeUnixNano": str(int(span["end"] * 1e9)),
        "attributes": [
            {"key": key, "value": {"stringValue" if isinstance(value, str) else "intValue": str(value)}}
            for key, value in attributes.items()
            if value is not None
        ],
        "status": {"code": 2, "message": span["error"]} if span.get("error") else {},
    }


def otlp(spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def otlp_of(convention, dialect=CHAT):
    return [otlp([otlp_span(span, convention(span))]) for span in span_tree(dialect)]


def jaeger():
    spans = [
        {
            "traceID": "abc",
            "spanID": span["id"] * 8,
            "operationName": span["name"],
            "references": [{"refType": "CHILD_OF", "spanID": span["parent"] * 8}] if span["parent"] else [],
            "startTime": int(span["start"] * 1e6),
            "duration": int((span["end"] - span["start"]) * 1e6),
            "tags": [
                {"key": key, "value": value}
                for key, value in (gen_ai(span) | {"error": bool(span.get("error"))}).items()
            ],
        }
        for span in span_tree(GEN_AI)
    ]
    return [{"data": [{"traceID": "abc", "spans": spans}]}]


def each_span(write, dialect=CHAT):
    return [write(span) for span in span_tree(dialect)]


def phoenix(span):
    about = {"context.trace_id": "t", "context.span_id": span["id"], "parent_id": span["parent"], "name": span["name"]}
    timing = {
        "start_time": span["start"] * 1000,
        "end_time": span["end"] * 1000,
        "status_code": "ERROR" if span.get("error") else "OK",
    }
    return about | timing | {f"attributes.{key}": value for key, value in open_inference(span).items()}


def mlflow_span(span):
    attributes = {
        "mlflow.spanType": span["kind"].upper(),
        "mlflow.spanInputs": span["input"],
        "mlflow.spanOutputs": span["output"],
    }
    return otlp_span(span, {}) | {"attributes": {key: json.dumps(value) for key, value in attributes.items()}}


def langfuse(span):
    return {
        "id": span["id"],
        "traceId": "t",
        "parentObservationId": span["parent"],
        "type": "GENERATION" if span["kind"] == "llm" else "SPAN",
        "name": span["name"],
        "startTime": span["start"],
        "endTime": span["end"],
        "input": json.dumps(json.dumps(span["input"])),
        "output": span["output"],
        "level": "ERROR" if span.get("error") else "DEFAULT",
    }


def langsmith(span):
    is_model = span["kind"] == "llm"
    run = {"id": span["id"], "trace_id": "t", "parent_run_id": span["parent"], "dotted_order": span["id"]}
    inputs = {"messages": [span["input"]]} if is_model else {"input": str(span["input"])}
    outputs = {"generations": [[{"text": "", "message": span["output"]}]]} if is_model else {"output": span["output"]}
    post = {
        "name": span["name"],
        "run_type": span["kind"].replace("agent", "chain"),
        "start_time": span["start"],
        "inputs": inputs,
    }
    return [run | post, run | {"end_time": span["end"], "outputs": outputs, "error": span.get("error")}]


def braintrust(span):
    row = {
        "id": f"row-{span['id']}",
        "span_id": span["id"],
        "root_span_id": "t",
        "span_parents": [span["parent"]] if span["parent"] else None,
        "span_attributes": {"name": span["name"], "type": span["kind"].replace("agent", "task")},
        "metrics": {"start": span["start"], "end": span["end"]},
        "input": span["input"],
    }
    output = [{"finish_reason": "stop", "message": span["output"]}] if span["kind"] == "llm" else span["output"]
    return [row, {"id": row["id"], "_is_merge": True, "output": output, "error": span.get("error")}]


def openai_agents(span):
    kind = {"llm": "generation", "tool": "function"}.get(span["kind"], "agent")
    output = [span["output"]] if kind == "generation" else span["output"]
    return {
        "object": "trace.span",
        "id": span["id"],
        "trace_id": "t",
        "parent_id": span["parent"],
        "started_at": span["start"],
        "ended_at": span["end"],
        "span_data": {"type": kind, "name": span["name"], "input": span["input"], "output": output},
        "error": span.get("error") and {"message": "Error running tool"},
    }


def vercel_steps():
    def step(reason, *content):
        return {"content": list(content), "finishReason": reason, "usage": {"inputTokens": 10}}

    def used(call_id, name, output, failed):
        call = {"toolCallId": call_id, "toolName": name, "input": LOAN}
        result = {"type": "tool-error", "error": output} if failed else {"type": "tool-result", "output": output}
        return step("tool-calls", call | {"type": "tool-call"}, call | result)

    return [*(used(*call) for call in CALLS), step("stop", {"type": "text", "text": ANSWER})]


AS_MESSAGES = {
    "openai chat": [CHAT],
    "responses items": [RESPONSES],
    "responses log": responses_log(),
    "gemini": [{"systemInstruction": GEMINI[0], "contents": GEMINI[1:]}],
    "adk": [adk_session()],
    "vercel model messages": [VERCEL],
    "vercel ui messages": [vercel_ui()],
    "pydantic-ai": [PYDANTIC_AI],
    "langchain": [LANGCHAIN],
    "vercel steps": [{"system": SYSTEM, "prompt": ASKED, "steps": vercel_steps()}],
    "langgraph updates": [
        {"input": {"messages": CHAT[:2]}, "updates": [{"node": {"messages": [m]}} for m in LANGCHAIN[2:]]}
    ],
}
AS_SPANS = {
    "gen_ai": otlp_of(gen_ai, GEN_AI),
    "gen_ai indexed": otlp_of(indexed),
    "openinference": otlp_of(open_inference),
    "vercel telemetry": otlp_of(vercel_telemetry, VERCEL),
    "tempo": [
        {
            "batches": [
                {"instrumentationLibrarySpans": [{"spans": each_span(lambda span: otlp_span(span, indexed(span)))}]}
            ]
        }
    ],
    "jaeger": jaeger(),
    "phoenix": each_span(phoenix),
    "mlflow": [{"info": {"trace_id": "tr-1"}, "data": {"spans": each_span(mlflow_span)}}],
    "langfuse": each_span(langfuse),
    "langsmith": [row for rows in each_span(langsmith, LANGCHAIN) for row in rows],
    "braintrust": [row for rows in each_span(braintrust) for row in rows],
    "openai agents": each_span(openai_agents),
}
