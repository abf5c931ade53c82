#!/bin/sh
# Usage: run.sh REPORTS COMMAND NODE
# Runs a check so that each test runner it starts, however deep, leaves a report in the folder REPORTS.
export ASSAY_REPORTS="$1" ASSAY_HOOKS="${0%/*}" ASSAY_NODE="$3"
export ASSAY_NODE_OPTIONS="--require \"$ASSAY_HOOKS/preload.cjs\" --test-reporter=\"$ASSAY_HOOKS/node-test.mjs\" --test-reporter-destination=stdout"
export NODE_OPTIONS="$ASSAY_NODE_OPTIONS${NODE_OPTIONS:+ $NODE_OPTIONS}"
export PYTHONPATH="$ASSAY_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}"

mkdir -p "$1/bin"
# Bash runs the shim, since dash would drop the variables that it cannot name, such as INPUT_DRY-RUN.
{ echo '#!/usr/bin/env bash' && cat "$ASSAY_HOOKS/shim.sh"; } >"$1/shim" && chmod +x "$1/shim"
for name in node python python3 pytest go cargo ctest; do
  if command -v "$name" >/dev/null; then ln -s "$1/shim" "$1/bin/$name"; fi
done
# A virtual environment's Python is often named by its path, with a PYTHONPATH of the command's own.
for packages in .venv/lib/*/site-packages venv/lib/*/site-packages; do
  [ -d "$packages" ] || continue
  case $(cd "$packages" && pwd -P) in "$(pwd -P)"/*)
    echo 'import os, sys; "ASSAY_HOOKS" in os.environ and (sys.path.append(os.environ["ASSAY_HOOKS"] + "/python"), __import__("assay_reports"))' >"$packages/assay.pth"
    ;;
  esac
done 2>/dev/null
# Gradle runs no test whose results it still has.
for script in *.gradle*; do
  if [ -e "$script" ]; then find . -path '*/build/test-results' -prune -exec rm -rf {} +; fi
  break
done

PATH=$1/bin:$PATH
exec "${BASH:-bash}" -c -- "$2" bash
