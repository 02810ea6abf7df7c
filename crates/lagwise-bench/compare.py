"""Builds lagwise, runs the benchmark suites beside the peers, and writes their tables into docs/benchmarks/SUITE.md."""

import argparse
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = ROOT / "docs" / "benchmarks"
# A suite's page has its method above this line, and its output below.
MARK = "<!-- compare.py writes what follows -->\n"
RUST_PEERS = ["hessboost", "augurs", "anofox-forecast"]


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def installed(package: str) -> list[str]:
    try:
        return [f"{package} {version(package)}"]
    except PackageNotFoundError:
        return []


def setup() -> str:
    """The hardware, and the version of every peer."""
    processor = re.search(r"Model name:\s*(.*)", output_of("lscpu"))
    locked = dict(re.findall(r'name = "(.*)"\nversion = "(.*)"', (ROOT / "Cargo.lock").read_text()))
    peers = [found for name in (HERE / "requirements.txt").read_text().split() for found in installed(name)]
    peers += [f"{name} {locked[name]}" for name in RUST_PEERS if name in locked]
    return (
        f"Measured on {os.cpu_count()} cores of {processor[1] if processor else platform.machine()}, "
        f"with {output_of('rustc', '--version').split(' (')[0]} and Python {platform.python_version()}.\n"
        f"Peers: {', '.join(peers)}.\n"
    )


def main() -> None:
    suites = sorted(page.stem for page in PAGES.glob("*.md") if MARK in page.read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(suites)}; all by default")
    parser.add_argument("--no-build", action="store_true", help="use the release programs that are already built")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(suites):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    # The suites run from the root, so a relative path would change its meaning.
    for variable in {"LAGWISE_DATA", "CARGO_TARGET_DIR"} & set(os.environ):
        os.environ[variable] = os.path.abspath(os.environ[variable])
    if not options.no_build:
        output_of(*"cargo build --release --workspace --bins --examples --features lagwise-bench/peers".split())
    for name in options.suites or suites:
        print(f"running {name}", file=sys.stderr)
        tables = output_of(sys.executable, HERE / "suites" / f"{name}.py")
        page = PAGES / f"{name}.md"
        page.write_text(f"{page.read_text().split(MARK)[0]}{MARK}\n{tables.rstrip()}\n\n{setup()}")


if __name__ == "__main__":
    main()
