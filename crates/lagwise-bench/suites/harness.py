"""What every benchmark suite shares: where things are, how a program is run, and how a table is printed."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
RELEASE = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"


def data() -> Path:
    """The folder of real data sets, laid out as docs/benchmarks/data.md says."""
    if "LAGWISE_DATA" not in os.environ:
        raise SystemExit("set LAGWISE_DATA to the folder of data sets: see docs/benchmarks/data.md")
    return Path(os.environ["LAGWISE_DATA"]).resolve()


def run(*command: object, env: dict[str, str] | None = None) -> dict[str, Any]:
    """Runs a program whose last line of output is a JSON object, and returns that with `peak_mb` added."""
    with tempfile.NamedTemporaryFile("r") as peak:
        # GNU time starts small, whereas a child of this process would inherit its peak.
        words = ["time", "--format=%M", f"--output={peak.name}", *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **(env or {})})
        if done.returncode != 0:
            raise SystemExit(f"{' '.join(words[3:])} failed:\n{done.stderr}")
        last_line = (done.stdout or done.stderr).splitlines()[-1]
        return {**json.loads(last_line), "peak_mb": int(peak.read()) / 1024}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table and a blank line."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
