"""The spans of one trace as a tree, less those that say the same thing twice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from misstep.formats import limits
from misstep.formats.spans.span import Span, merged


class SpanTree:
    def __init__(self, records: Sequence[Span]) -> None:
        by_id = defaultdict(list)
        for record in records:
            by_id[record.id].append(record)
        self._by_id = {span_id: merged(group) for span_id, group in by_id.items()}
        self.about = self._by_id.pop("", Span(trace=records[0].trace))
        """What the platform says of the trace as a whole."""
        self._adopt_agents_run_as_tools()
        self.every_span = sorted(
            self._by_id.values(), key=lambda s: (s.start or 0, s.order, len(self.ancestors(s)), s.end or 0, s.id)
        )
        own = [span for span in self.every_span if all(each.kind != "scorer" for each in (span, *self.ancestors(span)))]
        echoes = set(self._echoes(own))
        self.spans = [span for span in own if span.id not in echoes]
        """The agent's own, in the order in which they began."""
        # A trace that another service began has a top span whose parent is elsewhere.
        tops = [span for span in own if span.parent not in self._by_id]
        self.root = tops[0] if len(tops) == 1 else next((span for span in tops if not span.parent), None)

    def ancestors(self, span: Span) -> list[Span]:
        """Nearest first. Parents that go round in a circle, or on past any real depth, end the list."""
        found: dict[str, Span] = {}
        parent = span.parent
        while parent in self._by_id and parent not in found and len(found) < limits.DEEPEST_NESTING:
            found[parent] = self._by_id[parent]
            parent = found[parent].parent
        return list(found.values())

    def _adopt_agents_run_as_tools(self) -> None:
        """Some emitters hang a sub-agent from the root, though it ran wholly inside a tool's span."""
        timed = [span for span in self._by_id.values() if span.start and span.end]
        tools = [span for span in timed if span.kind == "tool"]
        for agent in (span for span in timed if span.kind == "agent"):
            around = [
                tool for tool in tools if (tool.start or 0) < (agent.start or 0) and (agent.end or 0) <= (tool.end or 0)
            ]
            if len(around) == 1 and agent not in self.ancestors(around[0]) and around[0] not in self.ancestors(agent):
                agent.parent = around[0].id

    def _echoes(self, spans: list[Span]) -> Iterator[str]:
        """A framework and its client may both record one model call, and a tool may record its own insides."""
        with_a_model = {each.id for span in spans if span.kind == "llm" for each in self.ancestors(span)}
        calls = ModelCalls()
        for span in spans:
            if span.kind == "llm" and not calls.admit(span):
                yield span.id
            outer = next((each for each in self.ancestors(span) if each.kind in ("llm", "tool", "agent")), None)
            if outer is None or outer.kind != span.kind:
                continue
            if span.kind == "llm":
                yield outer.id if has_content(span) else span.id
            # A tool with a model under it is an agent, and the tools under it are that agent's.
            elif span.kind == "tool" and (span.name == outer.name or outer.id not in with_a_model):
                yield span.id


class ModelCalls:
    """A client's own span has no content, and may lie beside the instrumentation's and not under it."""

    def __init__(self) -> None:
        self._busy_until = 0

    def admit(self, call: Span) -> bool:
        """Takes calls in the order in which they began. False for an empty one that began during one with content."""
        if has_content(call):
            self._busy_until = max(self._busy_until, call.end or 0)
            return True
        return not 0 < (call.start or 0) < self._busy_until


def has_content(span: Span) -> bool:
    return bool(span.input or span.output or span.events)
