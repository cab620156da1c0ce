"""A digest of misstep's own source, to tell whether what is stored is what it would compute now."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from misstep.core.trace import digest


@cache
def code_digest(*packages: str) -> str:
    """Changes whenever a check does, which a version number would not between two installs from git."""
    root = Path(str(files("misstep")))
    sources = (file for package in packages for file in (root / package).rglob("*"))
    return digest([file.read_bytes() for file in sorted(sources) if file.suffix in (".py", ".tsv", ".json")])
