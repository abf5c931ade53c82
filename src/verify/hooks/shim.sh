#!/bin/sh
# The start of the script that stands first on PATH under a runner's name. run.sh adds each ecosystem's shim.sh to it, and
# then a call of run_real. Variables here start with _, so that none is the check's.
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

run_real() {
  exec "$_real" "$@"
}
[ -n "${ASSAY_REPORTS-}" ] || run_real "$@"

# In a long check, a process id can come round again.
_report=$ASSAY_REPORTS/$$
while [ -e "$_report.$_name" ]; do _report=$_report-; done

# Runs the runner, with a copy of its output as the report. Whatever the tests start in turn is their own business.
recorded() {
  # Node's reporter is the one hook that would act with no folder to report to.
  replace "${NODE_OPTIONS-}" "$ASSAY_NODE_OPTIONS" '' || :
  {
    _code=0
    (unset ASSAY_REPORTS && exec env NODE_OPTIONS="$_rest" "$_real" "$@") 2>&1 || _code=$?
    echo "$_code" >"$_report.code"
  } | tee "$_report.$_name"
}
# A pipeline has the exit code of its last stage, so the runner's own is kept in a file.
exit_as_recorded() {
  read -r _code <"$_report.code"
  exit "${_code:-1}"
}

# Records the runner and exits. $1 lists arguments to leave out of those that follow it.
record_without() {
  _unwanted=" $1 "
  shift
  for _word; do
    shift
    case $_word in *' '*) ;; *) case $_unwanted in *" $_word "*) continue ;; esac ;; esac
    set -- "$@" "$_word"
  done
  recorded "$@"
  exit_as_recorded
}
