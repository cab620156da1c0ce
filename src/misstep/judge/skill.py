"""Install the skill that teaches a coding agent to be the reader."""

import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from misstep.core.errors import MisstepError
from misstep.core.files import save_text

# Claude Code reads the first. Codex and most other agents read the second.
_USUAL_FOLDERS = (".claude/skills", ".agents/skills")


def skill_text() -> str:
    return files("misstep.judge").joinpath("SKILL.md").read_text(encoding="utf-8")


def install_skill(
    folders: Sequence[str | os.PathLike[str]] = (), *, for_user: bool = False, force: bool = False
) -> list[Path]:
    base = Path.home() if for_user else Path()
    targets = [
        Path(folder).expanduser() / "misstep" / "SKILL.md" for folder in folders or map(base.joinpath, _USUAL_FOLDERS)
    ]
    for target in targets:
        if not force and target.is_file() and target.read_text(encoding="utf-8", errors="replace") != skill_text():
            raise MisstepError(
                f"{target} differs from this release's skill, and was left as it is. --force replaces it."
            )
    for target in targets:
        save_text(target, skill_text())
    return targets
