"""Builds lagwise, runs the benchmark suites beside the peers, and writes their tables into docs/benchmarks.md."""

import argparse
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGE = ROOT / "docs" / "benchmarks.md"
RUST_PEERS = ["hessboost", "augurs", "anofox-forecast"]


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def setup() -> str:
    """The hardware, and the version of every peer."""
    processor = re.search(r"Model name:\s*(.*)", output_of("lscpu"))
    locked = dict(re.findall(r'name = "(.*)"\nversion = "(.*)"', (ROOT / "Cargo.lock").read_text()))
    peers = [f"{name} {version(name)}" for name in (HERE / "requirements.txt").read_text().split()]
    peers += [f"{name} {locked[name]}" for name in RUST_PEERS if name in locked]
    return (
        f"Measured on {os.cpu_count()} cores of {processor[1] if processor else platform.machine()}, "
        f"with {output_of('rustc', '--version').split(' (')[0]} and Python {platform.python_version()}.\n"
        f"Peers: {', '.join(peers)}.\n"
    )


def write_section(name: str, text: str) -> None:
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    before, rest = PAGE.read_text().split(start)
    PAGE.write_text(f"{before}{start}{text.rstrip()}\n{end}{rest.split(end)[1]}")


def main() -> None:
    suites = [name for name in re.findall(r"<!-- (\w+) -->", PAGE.read_text()) if name != "setup"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(suites)}; all by default")
    chosen = parser.parse_args().suites or suites
    if unknown := set(chosen) - set(suites):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    output_of("cargo", "build", "--release", "--workspace", "--bins", "--examples", "--features", "lagwise-bench/peers")
    write_section("setup", setup())
    for name in chosen:
        print(f"running {name}", file=sys.stderr)
        write_section(name, output_of(sys.executable, HERE / "suites" / f"{name}.py"))


if __name__ == "__main__":
    main()
