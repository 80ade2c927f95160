#!/usr/bin/env bash
# Walks a new user's path with the newest Python at hand and today's libraries, none of them pinned.
# Usage: tests/new_user.sh [PYTHON]
set -euo pipefail
toolkit=$(cd "$(dirname "$0")/.." && pwd)
slowest_mypy=15 # CPU-seconds

newest_python() {
  { compgen -c python3; compgen -G "${PYENV_ROOT:-$HOME/.pyenv}/versions/3.*/bin/python3" || true; } |
    grep -E 'python3(\.[0-9]+)?$' | sort -u |
    while read -r python; do
      "$python" -c 'import sys; print(sys.version_info.minor, sys.executable)' 2>/dev/null || true
    done | sort -n | tail -1 | cut -d' ' -f2-
}

fail() { echo "FAILED: $*" >&2; exit 1; }

python=${1:-$(newest_python)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PIP_CONSTRAINT PYTHONPATH
"$python" -m venv "$work/venv"
export PATH=$work/venv/bin:$PATH
python --version
pip install --quiet "$toolkit" mypy pytest
pip list 2>/dev/null | grep -iE '^(attrs|gymnasium|jsonschema|mypy|numpy|ruff) '

walk() {
  local name=$1
  shift
  echo "== evopolicygym new $name $*"
  cd "$work"
  evopolicygym new "$name" "$@" >/dev/null
  cd "$name"
  pip install --quiet --no-deps --editable .
  python -m codegen --check

  local TIMEFORMAT='%U %S' seconds
  seconds=$({ time (ulimit -t $((4 * slowest_mypy)); mypy --strict >&3 2>&3); } 3>&2 2>&1) ||
    fail "mypy"
  seconds=$(awk '{print $1 + $2}' <<<"$seconds")
  echo "The first mypy run took $seconds CPU-seconds."
  awk "BEGIN {exit !($seconds < $slowest_mypy)}" || fail "mypy must take under $slowest_mypy"

  cat >"src/$name/mistakes.py" <<MISTAKES
import gymnasium

from ${name}_types import Observation

gymnasium.make("CartPole-v1").reset(seed="one")
Observation.no_such_attribute
MISTAKES
  [[ $(mypy --strict || true) == *"Found 2 errors in 1 file"* ]] || fail "mypy missed a mistake"
  rm "src/$name/mistakes.py"

  pytest -q
  evopolicygym check "$name"
  evopolicygym evaluate "$name" --episodes 10
}

walk corridor
walk pole --from-gymnasium CartPole-v1

echo "== formats and all errors, with nothing but the toolkit's own dependencies"
cd "$work"
echo '{items: {format: date-time}}' >moments.yaml
python -m codegen moments.yaml --draft 7 -o moments.py
python -W error -c 'import moments
found = moments.errors(["2024-02-29T12:00:00Z", "2023-02-29T12:00:00Z", "soon"])
assert [error.pointer for error in found] == ["/1", "/2"], found'
echo "A new user's path works."
