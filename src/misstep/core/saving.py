"""Write a file whole or not at all, so that a full disk or a kill does not cost the one that was there."""

import errno
import os
import shutil
from contextlib import suppress
from glob import escape
from pathlib import Path

from misstep.core.errors import MisstepError


def save_text(file: Path, text: str) -> None:
    try:
        if file.is_relative_to("/dev") or (file.exists() and not file.is_file()):
            file.write_bytes(text.encode())
        else:
            _replace(file.resolve(), text.encode())
    except OSError as error:
        raise MisstepError(f"cannot write {file}: {error.strerror}") from None


def _replace(file: Path, data: bytes) -> None:
    if file.exists() and not os.access(file, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name[:60]}.{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        with suppress(FileNotFoundError):
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        # Its own if it failed, and any that a killed process left.
        for left in file.parent.glob(f".{escape(file.name[:60])}.*.part"):
            left.unlink(missing_ok=True)
