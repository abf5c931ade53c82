// The shell functions that a strict script calls. Like the script they run in bash, which on a Mac is version 3.2.

import { shellQuote } from '../../util/text.ts';
import { MB } from '../../util/units.ts';

const SIGPIPE = 141;
/** Our own status, for a stage that succeeded and then had to cut off a writer with no end. */
const FLOODED = 213;
/** The statuses of a program that is missing, cannot be run or crashed, as a pattern. They are never an answer. */
const BROKEN = '126 | 127 | 13[2-9]';
const DRAIN = { seconds: 10, bytes: 16 * MB };

const DISCARD = `
  let left = ${DRAIN.bytes};
  process.stdin.on("data", (bytes) => (left -= bytes.length) < 0 && process.exit(${FLOODED}));
  setTimeout(process.exit, ${DRAIN.seconds * 1000}).unref()`;

/** After a statement that failed: whether to stop. Its argument, if any, names the statement. */
const STOPS = `assay_stops() {
  assay_status=$?;
  [ "$assay_errexit" = - ] || return 1;
  [ $# = 0 ] || [ "$assay_status" = ${SIGPIPE} ] || printf 'assay: exit code %s from %s\\n' "$assay_status" "$1" >&2;
  return 0;
}`;

/**
 * After a stage that reads a pipe: takes what it left unread, so that the writer ends with its own status. Node and
 * Python report a closed pipe as an ordinary failure, and a writer that SIGPIPE ends might have gone on to fail.
 */
const DRAINS = `assay_drain() {
  assay_status=$?;
  [ "$assay_status" != ${FLOODED} ] || return 1;
  if [ "$assay_status" != ${SIGPIPE} ] && read -r -d '' -n 1 -t ${DRAIN.seconds} assay_unread; then
    NODE_OPTIONS= ${shellQuote(process.execPath)} -e ${shellQuote(DISCARD)} || [ "$assay_status" != 0 ] || return ${FLOODED};
  fi;
  return "$assay_status";
}`;

/** A pipeline's status, from those of its stages: the last failure that a closed pipe does not explain. */
const PIPELINE = `assay_pipeline() {
  assay_status=0;
  while [ $# != 0 ]; do
    if [ "$1" = ${FLOODED} ]; then assay_status=0;
    elif [ $# = 1 ]; then [ "$1" = 0 ] || assay_status=$1;
    elif [ "$1" != 0 ] && [ "$1" != ${SIGPIPE} ] && [ "$assay_pipefail" = - ]; then assay_status=$1;
    fi;
    shift;
  done;
  return "$assay_status";
}`;

/** The status for a `!` to turn round. Only the last stage is meant to fail, and not by being broken. */
const NEGATED = `assay_negated() {
  case \${!#} in 0 | ${BROKEN} | ${FLOODED}) return 0;; esac;
  assay_pipeline "\${@:1:$#-1}" 0 || return 0;
  return "\${!#}";
}`;

/** After a search that may find nothing. Through xargs that is 123. */
const SEARCHED = `assay_searched() {
  assay_status=$?;
  [ "$assay_status" = 1 ] || [ "$assay_status" = 123 ] || return "$assay_status";
}`;

/** After a search that must find nothing. It exits 2 for a bad path or pattern, even if it also found something. */
const SOUGHT = `assay_sought() {
  assay_status=$?;
  [ "$assay_status" != 2 ] && return "$assay_status";
  echo 'assay: the search itself failed, so it does not show that nothing is there' >&2;
}`;

/**
 * After a command whose status the script would drop or take for a no. Its arguments are the highest status that is an
 * answer, and the command's name. No status leads out of a `$( )`, so the supervisor is told.
 */
const ANSWERED = `assay_answered() {
  assay_status=$?;
  case $assay_status in
    ${SIGPIPE}) return ${SIGPIPE};;
    ${BROKEN}) ;;
    *) [ $((assay_status == 123 ? 1 : assay_status)) -gt "$1" ] || return "$assay_status";;
  esac;
  [ "$assay_errexit" = - ] || return "$assay_status";
  printf 'assay: exit code %s from %s\\nassay: if that command may fail, put "|| true" after it\\n' "$assay_status" "$2" >&2;
  builtin kill -USR1 "$assay_supervisor";
  exit "$assay_status";
}`;

/** After `cmd | grep -q x` as a condition. To find nothing in the output of a command that failed is no answer. */
const FOUND = `assay_found() {
  [ "\${!#}" != 0 ] || return 0;
  assay_pipeline "\${@:3:$#-3}" 0 || assay_answered "$1" "$2";
  return "\${!#}";
}`;

/** Bash's own `wait` gives the status of the last job that it is told of, and else succeeds. */
const WAIT = `assay_wait() {
  local IFS=' ' job failure=0;
  case \${1-} in -*) wait "$@"; return;; esac;
  for job in "$@"; do wait "$job" || failure=$?; assay_settled+=" $job "; done;
  [ $# = 0 ] || return "$failure";
  for job in \${assay_jobs[BASH_SUBSHELL]-}; do
    wait "$job" || case $assay_kills$?:$assay_settled in *" $job "* | +129:* | +13[07]:* | +143:*) ;; *) failure=$?;; esac;
  done;
  assay_jobs[BASH_SUBSHELL]=;
  wait;
  return "$failure";
}`;

/** A job that is running when the script kills it is meant to die, with whatever status. */
const KILL = `assay_kill() {
  local job;
  [ "\${1-}" = -0 ] || for job in "$@"; do
    case $job in %*) job=$(jobs -p "$job");; esac;
    ! kill -0 "\${job#-}" 2>/dev/null || assay_settled+=" \${job#-} ";
  done;
  kill "$@";
}`;

const FUNCTIONS = [STOPS, DRAINS, PIPELINE, NEGATED, SEARCHED, SOUGHT, ANSWERED, FOUND, WAIT, KILL];

/** For a function that the script hands to another bash, as with `xargs bash -c`. */
export const EXPORTS = `export assay_errexit assay_pipefail; export -f ${FUNCTIONS.map((text) => text.split('(')[0]).join(' ')}`;

/** On one line, so that the script's line numbers stay. The variables hold the sign that `set` last gave each option. */
export const HELPERS = ['assay_errexit=- assay_pipefail=- assay_kills= assay_settled=', ...FUNCTIONS]
  .map((definition) => `${definition.replace(/\n\s*/g, ' ')}; `)
  .join('');

/** Runs a script in a bash of its own, and fails if any part of it signals, whatever its own traps and exits then do. */
export const supervised = (script: string): string =>
  `assay_failed=0; trap assay_failed=1 USR1; assay_supervisor=$$ "$BASH" -c -- ${shellQuote(script)} "$0"; exit $(($? ? $? : assay_failed))`;
