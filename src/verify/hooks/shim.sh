#!/bin/sh
# Stands first on PATH under a runner's name. It restores the hooks where a script has replaced their variables, and
# keeps a copy of what the runners without hooks print. Its own variables start with _, so that none is the check's.
_name=${0##*/} _folder=${0%/*}

# Sets _rest to the text $1 with its first $2 replaced by $3.
replace() {
  case $1 in
  *"$2"*) _rest=${1%%"$2"*}$3${1#*"$2"} ;;
  *) _rest=$1 && return 1 ;;
  esac
}

_rest=:$PATH:
while replace "$_rest" ":$_folder:" :; do :; done
_others=${_rest#:}
_others=${_others%:}
_real=$(PATH=$_others && command -v "$_name") || {
  echo "$_name: command not found" >&2
  exit 127
}
# A version manager's own shim can lead back here.
if [ "${ASSAY_SHIM-}" = $$ ]; then PATH=$_others; fi
export ASSAY_SHIM=$$
[ -n "${ASSAY_REPORTS-}" ] || exec "$_real" "$@"

_is_hooked=true
replace "${NODE_OPTIONS-}" "$ASSAY_NODE_OPTIONS" '' || _is_hooked=false
_own_options=$_rest

# In a long check, a process id can come round again.
_report=$ASSAY_REPORTS/$$
while [ -e "$_report.$_name" ]; do _report=$_report-; done

# Runs the runner, with a copy of its output as the report. Whatever the tests start in turn is their own business.
recorded() {
  {
    _code=0
    (unset ASSAY_REPORTS && exec env NODE_OPTIONS="$_own_options" "$_real" "$@") 2>&1 || _code=$?
    echo "$_code" >"$_report.code"
  } | tee "$_report.$_name"
}
# A pipeline has the exit code of its last stage, so the runner's own is kept in a file.
exit_as_recorded() {
  read -r _code <"$_report.code"
  exit "${_code:-1}"
}

# Go takes -C only as its first flag, on either side of "test".
case "$_name ${1-} ${2-} ${3-}" in
'go test -C '*) cd "$3" && shift 3 && set -- test "$@" ;;
'go -C '*' test') cd "$2" && shift 2 ;;
esac

case "$_name $* " in
node*)
  "$_is_hooked" || export NODE_OPTIONS="$ASSAY_NODE_OPTIONS $_own_options"
  # Once there are two reporters, Node wants a destination for each.
  case "$_own_options $*" in
  *--test-reporter-destination*) ;;
  *--test-reporter*) case ${1-} in -*) set -- --test-reporter-destination=stdout "$@" ;; esac ;;
  esac
  ;;
py*)
  case ${PYTHONPATH-} in
  "$ASSAY_HOOKS/python"*) ;;
  *) export PYTHONPATH="$ASSAY_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}" ;;
  esac
  ;;
*' --no-run '* | *' --list '* | *' --help '* | *' --version '* | 'ctest'*' -N '* | 'ctest'*' --show-only'*) ;;
'go test '*' -c '* | 'go test -c '* | 'go test'*' -list'*) ;;
'go test'*' -json '*)
  recorded "$@"
  exit_as_recorded
  ;;
'go test '*)
  shift
  recorded test -json "$@" | NODE_OPTIONS='' "$ASSAY_NODE" "$ASSAY_HOOKS/go-text.cjs" test "$@"
  exit_as_recorded
  ;;
'cargo test '* | 'cargo '[+-]*' test '* | ctest*)
  # Their quiet forms name no test.
  for _word; do
    shift
    case $_word in -q | -Q | --quiet) ;; *) set -- "$@" "$_word" ;; esac
  done
  recorded "$@"
  exit_as_recorded
  ;;
esac
exec "$_real" "$@"
