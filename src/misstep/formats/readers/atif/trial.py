"""What a trial's folder says of its run: the task, the reward and any exception."""

import posixpath
import re

from misstep.core.trace import Trace
from misstep.formats.fields import Json, as_number, as_numbers, as_outcome, as_text, section
from misstep.formats.files import Files, beside

_OWN_TRAJECTORY = re.compile(r"trajectory(?:\.cont-\d+)?\.json(?:\.\w+)?")
_TRIAL_FOLDERS = ("agent", "user-agent", "verifier", "artifacts", "steps")
_TRIAL_FILES = (
    "config.json lock.json trial.log exception.txt ../config.json ../lock.json ../result.json ../job.log".split()
)
# These are raised outside the agent's run, so they do not say how it ended.
_NOT_THE_AGENTS = ("Verifier", "Reward", "AddTests", "DownloadVerifier")


def add_trial(trace: Trace, file: str, files: Files) -> None:
    folder, name = posixpath.split(file)
    if not _OWN_TRAJECTORY.fullmatch(name):
        return
    home = beside(file, ".." if posixpath.basename(folder) == "agent" else ".")
    above, step = posixpath.split(home)
    is_step = posixpath.basename(above) == "steps"
    trial = beside(above, ".") if is_step else home
    result = _result(trial, files)
    if result:
        _claim(trial, files)
        trace.id, trace.task = str(result["trial_name"]), as_text(result.get("task_name"))
        trace.model = trace.model or as_text(section(result, "agent_info", "model_info").get("name"))
    if result and is_step:
        trace.id, trace.task = f"{trace.id}/{step}", f"{trace.task}/{step}"
        result = next((each for each in result.get("step_results") or () if each.get("step_name") == step), {})
    rewards = section(result, "verifier_result", "rewards") or _verifier_rewards(home, files)
    trace.scores = as_numbers(rewards)
    trace.outcome = as_outcome(*trace.scores.values()) if len(trace.scores) == 1 else None
    if exception := section(result, "exception_info"):
        raised = f"{exception.get('exception_type')}: {exception.get('exception_message')}"
        if raised.startswith(_NOT_THE_AGENTS):
            trace.metadata["verifier_error"] = raised
        else:
            trace.error = raised


def _inside(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _result(trial: str, files: Files) -> Json:
    saved = (section(value) for name in ("result.json", "results.json") for value in files.load(_inside(trial, name)))
    return next((result for result in saved if "trial_name" in result), {})


def _claim(trial: str, files: Files) -> None:
    """The logs and settings around a trajectory are no runs of their own."""
    logs = {name for folder in _TRIAL_FOLDERS for name in files.under(_inside(trial, folder))}
    trajectories = {name for name in files.under(trial, "trajectory*.json*") if "user-agent/" not in name}
    files.used.update(logs - trajectories, (_inside(trial, name) for name in _TRIAL_FILES))


def _verifier_rewards(home: str, files: Files) -> Json:
    if saved := files.load(_inside(home, "verifier/reward.json")):
        return section(saved[0])
    reward = files.short_text(name := _inside(home, "verifier/reward.txt"))
    if as_number(reward) is not None:
        files.used.add(name)
    return {"reward": reward}
