"""The CPU time of a three-line program's first build, beside an earlier version's, and its speed in a debug build.

Both versions are built from nothing, with default features and the dependencies that their own Cargo.lock names.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, print_table

FIRST_RELEASE = "6f65bf4"
RUNS = 3
PROGRAM = """\
use lagwise::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sales = read_panel("sales.csv")?;
    let forecast = Auto::default().fit(&sales, &Task::horizon(14))?.predict()?;
    Ok(write_forecast("forecast.csv", &forecast)?)
}
"""
# The lines that docs/building.md recommends.
FEW_FEATURES = 'lagwise.default-features = false\nlagwise.features = ["auto", "io"]\n'
OPTIMISED_DEPENDENCIES = '[profile.dev.package."*"]\nopt-level = 1\n'


@dataclass
class Build:
    crates: int
    build_seconds: float
    run_seconds: float


def cpu_seconds(folder: Path, *command: str) -> tuple[float, str]:
    """The user and system time of a command and its children, and what it printed."""
    # These would share work between the builds, or change what is built.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("CARGO_PROFILE", "CARGO_INCR"))}
    env |= {"CARGO_TARGET_DIR": str(folder / "target"), "RUSTC_WRAPPER": ""}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.PIPE, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def build(checkout: Path, profile: str, jobs: int, manifest_lines: str = "") -> Build:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "src").mkdir()
        (folder / "src" / "main.rs").write_text(PROGRAM)
        (folder / "Cargo.toml").write_text(
            '[package]\nname = "first"\nedition = "2024"\n'
            f"[dependencies]\nlagwise.path = {json.dumps(str(checkout / 'crates' / 'lagwise'))}\n{manifest_lines}"
        )
        shutil.copy(checkout / "Cargo.lock", folder)
        shutil.copy(ROOT / "examples" / "data" / "sales.csv", folder)
        cpu_seconds(folder, "cargo", "fetch", "--quiet")
        # Cargo compiles crates from a path incrementally in a debug build, but never those from a registry.
        options = [f"--profile={profile}", f"--jobs={jobs}", "--config=build.incremental=false"]
        seconds, log = cpu_seconds(folder, "cargo", "build", "--quiet", "--message-format=json", *options)
        built = [message for message in map(json.loads, log.splitlines()) if message["reason"] == "compiler-artifact"]
        run = min(cpu_seconds(folder, built[-1]["executable"])[0] for _ in range(RUNS))
        return Build(len({message["package_id"] for message in built}) - 1, seconds, run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--against", default=FIRST_RELEASE, metavar="COMMIT")
    parser.add_argument(
        "--jobs", type=int, default=1, help="more is quicker, but cores that share caches cost CPU time"
    )
    parser.add_argument("--quick", action="store_true", help="only the two release builds with default features")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.run(["git", "archive", options.against], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive.stdout, check=True)
        before = build(Path(earlier), "release", options.jobs)
    now = build(ROOT, "release", options.jobs)
    builds = {f"release, at {options.against}": before, "release": now}
    if not options.quick:
        builds["release, with only `auto` and `io`"] = build(ROOT, "release", options.jobs, FEW_FEATURES)
        builds["debug"] = build(ROOT, "dev", options.jobs)
        builds["debug, dependencies at `opt-level = 1`"] = build(ROOT, "dev", options.jobs, OPTIMISED_DEPENDENCIES)
    print_table(
        ["build", "crates", "CPU s to build", "CPU s to run"],
        ([name, each.crates, f"{each.build_seconds:.0f}", f"{each.run_seconds:.3f}"] for name, each in builds.items()),
    )
    print(f"The release build takes {now.build_seconds / before.build_seconds:.2f} of the time at {options.against}.")


if __name__ == "__main__":
    main()
