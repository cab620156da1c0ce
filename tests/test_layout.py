import ast
import subprocess
import sys

from tests.conftest import ROOT

SOURCE = ROOT / "src" / "misstep"
# Everything reads these, and importing all of one to get at a part would slow each command's start.
OPEN = {"core", "facts", "cli"}
NEEDS_AN_EXTRA = {"misstep.voice.audio"}
EXTRAS = "anthropic dask fsspec genai_prices google mcp onnxruntime openai opentelemetry pyarrow soundfile tokenizers"


def test_a_package_uses_only_what_another_offers():
    reaching_in = []
    for file in SOURCE.glob("*/**/*.py"):
        own = file.relative_to(SOURCE).parts[0]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("misstep."):
                _, package, *inner = node.module.split(".")
                if inner and package not in {own, *OPEN} and node.module not in NEEDS_AN_EXTRA:
                    reaching_in.append(f"{file.relative_to(SOURCE)}: {node.module}")
    assert reaching_in == []


def test_every_package_imports_with_no_extra_installed():
    packages = [f"misstep.{file.parent.name}" for file in SOURCE.glob("*/__init__.py") if file.parent.name != "mcp"]
    program = f"import sys; sys.modules.update(dict.fromkeys({EXTRAS.split()})); import {', '.join(packages)}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (len(packages) > 15, done.stderr) == (True, "")
