"""A large sample, kept as a folder: a `sample.json`, and its lists in files named for their first item's index."""

import posixpath

from misstep.formats.fields import Json
from misstep.formats.files import Files, beside


def parts_of(sample_file: str, files: Files) -> list[str]:
    return [name for name in files.under(posixpath.dirname(sample_file)) if name != sample_file]


def assembled(sample: Json, file: str, files: Files) -> Json:
    def whole(folder: str) -> list[object]:
        chunks = sorted(files.under(beside(file, folder), "[0-9]*.json"), key=lambda name: (len(name), name))
        return [item for name in chunks for item in files.load(name)]

    pool = whole("messages")
    return sample | {
        "messages": [message for start, end in sample["message_refs"] for message in pool[start:end]],
        "message_pool": pool,
        "events": whole("events"),
        "attachments": {str(index): text for index, text in enumerate(whole("attachments"))},
        "metadata": next(iter(files.load(beside(file, "metadata.json"))), None),
    }
