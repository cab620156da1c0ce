"""What went wrong with a part of the input."""

from msgspec import Struct


class Problem(Struct):
    """A part of the input that was not read as it stands."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"
