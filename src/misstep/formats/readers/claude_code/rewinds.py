"""A rewind leaves the old turns in the file and starts a new branch beside them."""

from typing import Any

from misstep.formats.fields import as_text, first, section, sections
from misstep.formats.record import Record

_SPOKEN = ("user", "assistant")


def parent_of(entry: dict[str, Any]) -> str | None:
    return as_text(first(entry, "parentUuid", "logicalParentUuid"))


def without_rewound(records: list[Record]) -> tuple[list[Record], int]:
    """The records that still stand, and how many messages do not.

    Parallel calls branch too, so a branch is left out only where another prompt took its place.
    """
    entries = {str(record.value["uuid"]): record.value for record in records if record.value.get("uuid")}
    live = _line_to_last_message(entries)
    follows: dict[str, str | None] = {}
    for uuid, entry in entries.items():
        parent = parent_of(entry) or ""
        follows[uuid] = parent if entries.get(parent, {}).get("type") in _SPOKEN else follows.get(parent, parent)
    replaced = {follows[uuid] for uuid in live if follows[uuid] and _is_prompt(entries[uuid])}
    rewound: set[str] = set()
    for uuid, entry in entries.items():
        if uuid not in live and (parent_of(entry) in rewound or (follows[uuid] in replaced and _is_prompt(entry))):
            rewound.add(uuid)
    kept = [record for record in records if str(record.value.get("uuid")) not in rewound]
    return kept, sum(entries[uuid].get("type") in _SPOKEN for uuid in rewound)


def without_superseded(records: list[Record]) -> list[Record]:
    """A stream takes back a response that was refused or could not be parsed, by naming its records."""
    lists = (first(record.value, "supersedes", "retracted_message_uuids") for record in records)
    gone = {str(uuid) for listed in lists if isinstance(listed, list) for uuid in listed}
    return [record for record in records if str(record.value.get("uuid")) not in gone]


def _line_to_last_message(entries: dict[str, dict[str, Any]]) -> set[str]:
    uuid = next((uuid for uuid in reversed(entries) if entries[uuid].get("type") in _SPOKEN), None)
    line: set[str] = set()
    while uuid in entries and uuid not in line:
        line.add(uuid)
        uuid = parent_of(entries[uuid])
    return line


def _is_prompt(entry: dict[str, Any]) -> bool:
    content = section(entry, "message").get("content")
    has_result = any(block.get("type") == "tool_result" for block in sections(content))
    return entry.get("type") == "user" and not has_result
