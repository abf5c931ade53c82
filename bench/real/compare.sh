#!/bin/sh
# Scores assay, mini-swe-agent in both its modes, and two ablations on the suite, with one model and one budget. It can be run again to go on.
# Usage: compare.sh FOLDER 'GRANTS THAT LET THE PEER REACH THE MODEL' [FLAGS OF assay eval]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
out=$(cd "$1" && pwd)
grants=$2
shift 2
if [ ! -e "$out/venv/bin/mini" ]; then
  python3 -m venv "$out/venv"
  "$out/venv/bin/pip" install --quiet mini-swe-agent==2.4.6
fi
cp "$here/mini.py" "$out/venv/run-mini.py"

score() {
  name=$1
  shift
  printf '\n== %s\n' "$name"
  node "${ASSAY:-$here/../../dist/assay.js}" eval "$here/../../suite" --blind --out "$out/$name" "$@"
}
score assay "$@"
for mode in tools text; do
  # shellcheck disable=SC2086 # the grants are several words
  score "mini-$mode" "$@" --compare "$out/assay" $grants --allow-read "$out/venv" \
    --agent "'$out/venv/bin/python' '$out/venv/run-mini.py' $mode"
done
score no-retry "$@" --compare "$out/assay" --attempts 1
score no-check "$@" --compare "$out/assay" --without check
