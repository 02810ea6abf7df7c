#!/bin/bash
# Lints, builds, installs and tests the Python package: check.sh PYTHON [PYTEST OPTION...]
#
# PYTHON is the interpreter of a virtual environment that has ruff and mypy. LAGWISE_COMMAND is the
# path of the command, whose numbers the package must match. Spark needs Java 17 or later.
set -euo pipefail

: "${1:?give the Python interpreter of a virtual environment}"
: "${LAGWISE_COMMAND:?set LAGWISE_COMMAND to the path of the lagwise command}"
VIRTUAL_ENV=$("$1" -c 'import sys; print(sys.prefix)')
shift
# Paths are the caller's, and the rest runs in the crate's folder.
LAGWISE_COMMAND=$(realpath "$LAGWISE_COMMAND")
if [ -n "${CARGO_TARGET_DIR:-}" ]; then CARGO_TARGET_DIR=$(realpath -m "$CARGO_TARGET_DIR"); fi
export VIRTUAL_ENV PATH="$VIRTUAL_ENV/bin:$PATH"
cd "$(dirname "$0")"
wheels=$(mktemp -d)
trap 'rm -r "$wheels"' EXIT

python -m pip install --quiet --no-compile --requirement requirements.txt
cargo fmt --check
cargo clippy --quiet -- --deny warnings
maturin build --quiet --profile dev --out "$wheels"
python -m pip install --quiet --force-reinstall --no-deps "$wheels"/*.whl

ruff check .
ruff format --check .
python -m mypy --strict --ignore-missing-imports python
python -m pytest --quiet "$@"
