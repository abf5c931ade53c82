#!/usr/bin/env bash
# Usage: run.sh REPORTS COMMAND NODE
# Runs a check so that each test runner it starts, however deep, leaves a report in the folder REPORTS.
export ASSAY_REPORTS=$1 ASSAY_HOOKS=${0%/*} ASSAY_NODE=$3
export ASSAY_NODE_OPTIONS="--require \"$ASSAY_HOOKS/preload.cjs\" --test-reporter=\"$ASSAY_HOOKS/node-test.mjs\" --test-reporter-destination=stdout"
export NODE_OPTIONS="$ASSAY_NODE_OPTIONS${NODE_OPTIONS:+ $NODE_OPTIONS}"
export PYTHONPATH="$ASSAY_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}"

mkdir -p "$1/bin"
for name in node python python3 pytest go cargo ctest; do
  type -P "$name" >/dev/null && ln -s "$ASSAY_HOOKS/shim.sh" "$1/bin/$name"
done
# A virtual environment's Python is often named by its path, with a PYTHONPATH of the command's own.
for packages in {.venv,venv}/lib/*/site-packages; do
  [[ -d $packages && $(cd "$packages" && pwd -P) == "$(pwd -P)"/* ]] || continue
  echo 'import os, sys; "ASSAY_HOOKS" in os.environ and (sys.path.append(os.environ["ASSAY_HOOKS"] + "/python"), __import__("assay_reports"))' >"$packages/assay.pth"
done 2>/dev/null
# Gradle runs no test whose results it still has.
if compgen -G '*.gradle*' >/dev/null; then find . -path '*/build/test-results' -prune -exec rm -rf {} +; fi

PATH=$1/bin:$PATH exec -a bash "$BASH" -c -- "$2"
