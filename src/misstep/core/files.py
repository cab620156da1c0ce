"""Read a user's text file, and write a file whole or not at all."""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path
from typing import IO

from misstep.core.errors import MisstepError, SettingsError


def decoded(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return data.decode(json.detect_encoding(data)).replace("\r\n", "\n")


def read_text(file: Path) -> str:
    try:
        return decoded(file.read_bytes())
    except OSError as error:
        raise SettingsError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeError:
        raise SettingsError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def save_text(file: Path, text: str) -> None:
    try:
        if file.is_relative_to("/dev") or (file.exists() and not file.is_file()):
            file.write_bytes(text.encode())
            return
        target = file.resolve()
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with replacing(target) as draft:
            draft.write(text.encode())
        for left_by_a_killed_process in target.parent.glob(f".{escape(target.name[:60])}.*.part"):
            left_by_a_killed_process.unlink(missing_ok=True)
    except OSError as error:
        raise MisstepError(f"cannot write {file}: {error.strerror}") from None


@contextmanager
def replacing(file: Path) -> Iterator[IO[bytes]]:
    """A draft that takes the file's place once it is whole, so that a full disk or a kill does not cost the old one."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name[:60]}.{os.getpid()}.part")
    try:
        with draft.open("wb") as stream:
            yield stream
        with suppress(FileNotFoundError):
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
