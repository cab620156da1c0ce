"""Does a job in a forked process, and kills it. Forking spares each of fifty trials a second of starting up."""

import json
import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

import misstep

SHEETS = 6


def scanning():
    misstep.scan("later.jsonl", store="s.db", tag="later", jobs=1)


def labelling():
    for number in range(SHEETS):
        misstep.import_labels(f"sheet{number}.csv", store="s.db")
        Path(f"acknowledged{number}").touch()


def freezing():
    misstep.freeze(to="cases", proposed=True, store="s.db")


JOBS = {job.__name__: job for job in (scanning, labelling, freezing)}


def attempt(job, folder, seconds):
    """Gives whether it was killed."""
    shutil.copytree("start", folder)
    if not (child := os.fork()):
        os.chdir(folder)
        job()
        os._exit(0)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def main(job, kills):
    os.chdir(shutil.copytree("start", "undisturbed"))
    job()
    os.chdir("..")
    started = time.monotonic()
    attempt(job, "timed", None)
    lasts, chance, killed = time.monotonic() - started, random.Random(0), []
    for trial in range(kills * 20):
        if attempt(job, f"trial{trial}", chance.random() * lasts):
            killed.append(f"trial{trial}")
        else:
            lasts *= 0.9
        if len(killed) == kills:
            break
    print(json.dumps(killed))


if __name__ == "__main__":
    main(JOBS[sys.argv[1]], int(sys.argv[2]))
