"""Conversations as the spans that the OpenTelemetry SDK makes of them."""

import json

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


def provider_with(processor, **resource):
    provider = TracerProvider(resource=Resource({"service.name": "desk"} | resource), shutdown_on_exit=False)
    provider.add_span_processor(processor)
    return provider


def perform(tracer, run, session=None):
    """Gives the trace's id."""
    about = {"gen_ai.operation.name": "invoke_agent"} | ({"gen_ai.conversation.id": session} if session else {})
    with tracer.start_as_current_span("invoke_agent", attributes=about) as root:
        perform_steps(tracer, run["messages"])
    return f"{root.get_span_context().trace_id:032x}"


def perform_steps(tracer, messages, with_tools=True):
    asked = {}
    for step, message in enumerate(messages):
        if message["role"] == "assistant":
            asked = {call["id"]: call["function"] for call in message.get("tool_calls") or ()}
            attributes = {
                "gen_ai.operation.name": "chat",
                "gen_ai.input.messages": json.dumps(messages[:step]),
                "gen_ai.output.messages": json.dumps([message]),
            }
            tracer.start_span("chat", attributes=attributes).end()
        elif message["role"] == "tool" and with_tools:
            function = asked[message["tool_call_id"]]
            attributes = {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": function["name"],
                "gen_ai.tool.call.id": message["tool_call_id"],
                "gen_ai.tool.call.arguments": function["arguments"],
                "gen_ai.tool.call.result": message["content"],
            }
            tracer.start_span("execute_tool", attributes=attributes).end()


def recorded(act, **resource):
    kept = InMemorySpanExporter()
    act(provider_with(SimpleSpanProcessor(kept), **resource).get_tracer("desk"))
    return list(kept.get_finished_spans())


def spans_of(run, session=None, **resource):
    """In the order in which they end, so the root is last."""
    return recorded(lambda tracer: perform(tracer, run, session), **resource)


def lone_calls_of(run):
    return recorded(lambda tracer: perform_steps(tracer, run["messages"], with_tools=False))


def id_of(spans):
    return f"{spans[0].context.trace_id:032x}"


def encoded(spans):
    return encode_spans(spans).SerializeToString()
