#!/bin/sh
# Usage: lint.sh COMMAND
# Runs a linter so that all of its findings can be read. What a language needs for that is in its ecosystem's hooks/ folder.
ASSAY_HOOKS=${0%/*}

for _setup in "$ASSAY_HOOKS"/*/lint-setup.sh; do
  # shellcheck source=/dev/null
  . "$_setup"
done

exec "${BASH:-bash}" -c -- "$1" bash
