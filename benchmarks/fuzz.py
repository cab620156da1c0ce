"""Fuzz the readers and the checks behind them. It needs atheris, which is no dependency of the project.

    pip install --target /tmp/atheris atheris
    PYTHONPATH=/tmp/atheris python -m benchmarks.fuzz WAY FOLDER [--seconds 600]

    bytes      files of any content, through `misstep.convert`
    structure  well-formed JSON with values swapped, dropped, repeated, nested and grafted, likewise
    otlp       export requests, in JSON and protobuf, plain and compressed, damaged in both of those ways

Every trace that comes out is examined. A crash is any exception but a MisstepError, a check that raises, or an input
that takes over ten seconds. The run goes on past a crash, and keeps the first input of each kind in FOLDER/crashes.
FOLDER/corpus is taken up again by the next run. `--seconds` counts CPU time. `--seconds 0` only tries the kept crashes
again, and needs no atheris. The exit status is 1 if anything crashed.
"""

import argparse
import base64
import gzip
import io
import json
import os
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha1
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT.parent / "shared" / "formats"
LARGEST_SEED = 48_000
SLOWEST_SECONDS = 10
REQUESTS = [(each, encoding) for each in ("traces", "logs") for encoding in ("json", "protobuf")]
ODD_VALUES = [
    *(None, True, False, 0, 1, -1, -1.5, 2**63, -(2**63) - 1, 10**30, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "\0", "\ud800", "²", "İß", "{", "[{}]", "null", "NaN", "1e999", "9" * 5000, "[" * 300 + "]" * 300),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", '{"a": 1e999}', '{"a": "\\ud800"}', "{1: {2}}"),
    *([], [None], [[]], [""], [0], [{}], {}, {"": {}}, {"type": 1}, [{"role": 2}], {"$ref": "#"}),
]

Files = dict[str, list[Any]]
"""Each file's records."""


class Hang(BaseException):
    """Not an Exception, which the code under test would catch."""


class CheckRaised(Exception):
    pass


def examine(traces: Any) -> None:
    import msgspec

    from misstep.core.settings import Settings
    from misstep.modes.analysis import Analysis
    from misstep.scanning import examining

    for trace in traces:
        found = examining.examine(trace, Settings())
        if raised := [gap.what for gap in found.assessment.not_assessed if " raised " in gap.what]:
            raise CheckRaised(raised[0])
        # As the store would.
        msgspec.json.decode(msgspec.json.encode(found), type=Analysis)


def try_files(files: dict[str, bytes]) -> None:
    import misstep

    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        examine(misstep.convert(folder, on_problem=lambda _: None))


def try_bytes(data: bytes) -> None:
    try_files({"input.jsonl": data})


def try_structure(data: bytes) -> None:
    try_files({name: as_lines(records) for name, records in json.loads(data or "{}").items()})


def try_request(data: bytes) -> None:
    """The first byte chooses the signal, the encoding and whether the body is compressed."""
    from misstep import formats

    choice = data[0] if data else 0
    body = formats.unpacked(data[1:], 2**20) if choice & 4 else data[1:]
    deliveries = formats.split(body or b"", *REQUESTS[choice & 3]).deliveries
    if pieces := list(filter(None, (formats.piece_of([each]) for each in deliveries))):
        for piece in pieces:
            _ = piece.response, piece.earlier_response, piece.earlier_conversations(), piece.previous_conversation()
        examine([formats.run_of(pieces, join_sessions=bool(choice & 8))])


def as_lines(records: list[Any]) -> bytes:
    return "\n".join(map(json.dumps, records)).encode()


def samples() -> Iterator[Files]:
    """Each file alone, and each small folder whole, since some formats are several files."""
    from tests.formats.story import AS_MESSAGES, AS_SPANS

    yield from ({"story.jsonl": records} for records in (AS_MESSAGES | AS_SPANS).values())
    found = {}
    for file in sorted(filter(Path.is_file, SAMPLES.rglob("*"))):
        with suppress(ValueError):
            text = file.read_text(encoding="utf-8")
            records = list(map(json.loads, text.strip().split("\n") if "jsonl" in file.suffix else [text]))
            found[file] = next(filter(is_small, (shortened(records, most) for most in (99, 12, 4))), [])
            yield {file.name: found[file]}
    for folder in sorted({parent for file in found for parent in file.parents[:2]}):
        inside = {str(file.relative_to(folder)): records for file, records in found.items() if folder in file.parents}
        yield from [inside] if len(inside) > 1 and is_small(inside) else []


def is_small(value: Any) -> bool:
    return len(json.dumps(value)) <= LARGEST_SEED


def shortened(value: Any, most: int) -> Any:
    if isinstance(value, dict):
        return {key: shortened(item, most) for key, item in value.items()}
    if isinstance(value, list):
        return [shortened(item, most) for item in value[:most]]
    return value[:300] if isinstance(value, str) and not value.startswith(("{", "[")) else value


def byte_seeds() -> Iterator[bytes]:
    import pyarrow.parquet
    import zstandard

    from tests.formats.story import CHAT

    yield from (as_lines(records) for files in samples() if len(files) == 1 for records in files.values())
    yield from (file.read_bytes() for file in sorted(SAMPLES.rglob("*.eval")))
    chat, table = json.dumps(CHAT, indent=1), (ROOT / "tests/formats/fixtures/messages.csv").read_bytes()
    yield from (table, table.replace(b",", b"\t"), chat.encode("utf-16"), data := chat.encode())
    yield from (gzip.compress(data, 0), zstandard.compress(data))
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        with zipfile.ZipFile(zipped := io.BytesIO(), "w", method) as archive:
            archive.writestr("a/chat.json", data)
        yield zipped.getvalue()
    rows = pyarrow.table({"id": ["r1", "r1"], "role": ["user", "assistant"], "content": ["Hi", "Hello"]})
    pyarrow.parquet.write_table(rows, parquet := io.BytesIO())
    yield parquet.getvalue()


def structure_seeds() -> Iterator[bytes]:
    return (json.dumps(files).encode() for files in samples())


def request_seeds() -> Iterator[bytes]:
    for record in (each for files in samples() for records in files.values() for each in records):
        for number, key in enumerate(("resourceSpans", "resourceLogs")):
            if isinstance(record, dict) and key in record:
                body = json.dumps(record).encode()
                yield from (bytes([2 * number]) + body, bytes([2 * number + 4]) + gzip.compress(body))
                yield as_protobuf(2 * number, record)


def as_protobuf(choice: int, request: Any) -> bytes:
    """Or as it is, where protobuf cannot hold it."""
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    text = json.dumps(request)
    binary_ids = re.sub(
        r'(?<=Id": ")(?:[0-9a-f]{16}){1,2}(?=")', lambda found: base64.b64encode(bytes.fromhex(found[0])).decode(), text
    )
    with suppress(Exception):
        message = ParseDict(json.loads(binary_ids), LogsData() if choice & 2 else TracesData(), True)
        return bytes([choice | 1]) + message.SerializeToString()
    return bytes([choice]) + text.encode()


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


class Mutator:
    def __init__(self, mutate_bytes: Callable[[bytes, int], bytes]) -> None:
        self._mutate_bytes = mutate_bytes
        found = (place for files in samples() for records in files.values() for place in places(records))
        self._grafts: dict[Any, list[str]] = {}
        for parent, key in found:
            if isinstance(key, str) and len(text := json.dumps(parent[key])) < 2000:
                self._grafts.setdefault(key, []).append(text)
        self._keys = sorted(self._grafts)

    def of_structure(self, data: bytes, most: int, seed: int) -> bytes:
        draw, files = random.Random(seed), json.loads(data or '{"input.jsonl": [{}]}')
        for _ in range(draw.choice((1, 1, 2, 4))):
            self._change(draw.choice(list(files.values())), draw)
        return changed if len(changed := json.dumps(files).encode()) <= most else data

    def of_request(self, data: bytes, most: int, seed: int) -> bytes:
        draw = random.Random(seed)
        with suppress(ValueError, RecursionError):
            request, choice = json.loads(data[1:]), data[0] & 2 | draw.choice((0, 8))
            if draw.random() < 0.8:
                self._change(request, draw)
                as_json = bytes([choice]) + json.dumps(request).encode()
                return (as_protobuf(choice, request) if draw.random() < 0.2 else as_json)[:most]
        return self._mutate_bytes(data, most)

    def _change(self, value: Any, draw: random.Random) -> None:
        if not (found := list(places(value))):
            return
        parent, key = draw.choice(found)
        move = draw.random()
        if move < 0.1:
            del parent[key]
        elif move < 0.25 and isinstance(parent, list):
            parent.insert(draw.randrange(len(parent)), json.loads(json.dumps(parent[key])))
        elif move < 0.25:
            name = draw.choice(self._keys)
            parent[name] = json.loads(draw.choice(self._grafts[name]))
        else:
            parent[key] = self._other(parent[key], key, draw)

    def _other(self, value: Any, key: Any, draw: random.Random) -> Any:
        move = draw.random()
        if isinstance(value, str) and move < 0.4:
            with suppress(ValueError, RecursionError):
                # Many formats hold JSON inside strings.
                self._change(inner := json.loads(value), draw)
                return json.dumps(inner)
            text = value.encode(errors="replace") or b" "
            return value * 30 if move < 0.04 else self._mutate_bytes(text, len(text) + 40).decode(errors="replace")
        if move < 0.75:
            return json.loads(json.dumps(draw.choice(ODD_VALUES)))
        if move < 0.9:
            return json.loads(draw.choice(self._grafts[key if key in self._grafts else draw.choice(self._keys)]))
        return draw.choice(([value], {"value": value}, json.dumps(value)))


class Way(NamedTuple):
    attempt: Callable[[bytes], None]
    seeds: Callable[[], Iterator[bytes]]
    mutation: Callable[[Mutator, bytes, int, int], bytes] | None = None


WAYS = {
    "bytes": Way(try_bytes, byte_seeds),
    "structure": Way(try_structure, structure_seeds, Mutator.of_structure),
    "otlp": Way(try_request, request_seeds, Mutator.of_request),
}


def crash_of(way: Way, data: bytes) -> str | None:
    """The same words for the same fault."""
    from misstep import MisstepError

    def hang(*_: object) -> None:
        raise Hang

    signal.signal(signal.SIGVTALRM, hang)
    signal.setitimer(signal.ITIMER_VIRTUAL, SLOWEST_SECONDS)
    try:
        with suppress(MisstepError):
            way.attempt(data)
    except CheckRaised as error:
        return re.sub(r"\d+|'.*", "", str(error))[:110]
    except (Exception, Hang) as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = next((frame for frame in reversed(frames) if "/misstep/" in frame.filename), frames[-1])
        return f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return None


def fuzz(way: Way, folder: Path, seconds: float) -> None:
    import atheris

    with atheris.instrument_imports(include=["misstep"], enable_loader_override=False):
        import misstep.formats.otlp.protobuf

        examine(misstep.convert({"messages": [{"role": "user", "content": "Load every reader and check."}]}))
    for seed in way.seeds():
        (folder / "corpus" / sha1(seed).hexdigest()).write_bytes(seed)
    crashes, executions, deadline = set(), 0, time.process_time() + seconds

    def attempt(data: bytes) -> None:
        nonlocal executions
        executions += 1
        if (crash := crash_of(way, data)) and crash not in crashes:
            crashes.add(crash)
            (kept := folder / "crashes" / sha1(crash.encode()).hexdigest()[:8]).write_bytes(data)
            print(f"{kept}: {crash}", flush=True)
        if time.process_time() > deadline:
            print(f"{executions:,} executions, {len(crashes)} distinct crashes", flush=True)
            # libFuzzer never returns, and takes an exception for a crash.
            os._exit(bool(crashes))

    # atheris replaces Mutate once it has started.
    mutator = Mutator(lambda *given: atheris.Mutate(*given))
    custom = {"custom_mutator": lambda *given: way.mutation(mutator, *given)} if way.mutation else {}
    flags = [f"-max_len={2 * LARGEST_SEED}", "-len_control=0", f"-artifact_prefix={folder}/crashes/"]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *flags], attempt, **custom)
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("way", choices=WAYS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=600)
    given = parser.parse_args()
    for name in ("corpus", "crashes"):
        (given.folder / name).mkdir(parents=True, exist_ok=True)
    if given.seconds:
        fuzz(WAYS[given.way], given.folder, given.seconds)
    crashes = {file: crash_of(WAYS[given.way], file.read_bytes()) for file in (given.folder / "crashes").iterdir()}
    for file, crash in sorted(crashes.items()):
        print(f"{file}: {crash or 'mended'}")
    sys.exit(any(crashes.values()))


if __name__ == "__main__":
    main()
