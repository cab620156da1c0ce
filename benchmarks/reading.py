"""Peak memory of `misstep convert` on JSON Lines of two sizes. Streaming keeps the ratio near 1.

python benchmarks/reading.py
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SMALL, LARGE = 2_000, 20_000


def chat(number: int) -> list[dict]:
    messages = [{"role": "user", "content": f"Question {number}"}, {"role": "assistant", "content": "word " * 2000}]
    return [{"id": str(number), "messages": messages}]


def spans(number: int) -> list[dict]:
    asked, answer = chat(number)[0]["messages"]
    root = {"traceId": str(number), "id": "root", "type": "SPAN"}
    return [
        root,
        root | {"id": "call", "parentObservationId": "root", "type": "GENERATION", "input": [asked], "output": answer},
    ]


def rows(number: int) -> list[dict]:
    return [{"conversation_id": str(number)} | message for message in chat(number)[0]["messages"]]


def peak_memory(records_of, runs: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "runs.jsonl")
        with file.open("w", encoding="utf-8") as lines:
            lines.writelines(json.dumps(record) + "\n" for number in range(runs) for record in records_of(number))
        process = subprocess.Popen([sys.executable, "-m", "misstep", "convert", file], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("convert failed")
    return usage.ru_maxrss


if __name__ == "__main__":
    for shape in (chat, spans, rows):
        ratio = peak_memory(shape, LARGE) / peak_memory(shape, SMALL)
        print(f"{shape.__name__}: {LARGE // SMALL} times the runs take {ratio:.2f} times the memory")
