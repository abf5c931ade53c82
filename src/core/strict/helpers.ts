// The shell functions that a strict script calls. Like the script they run in bash, which on a Mac is version 3.2.
import { MB } from '../limits.ts';
import { shellQuote } from '../text.ts';

const SIGPIPE = 141;
/** Our own status, for a stage that succeeded and then had to cut off a writer with no end. */
const FLOODED = 213;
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

/** The status for a `!` to turn round. Only the last stage is meant to fail, and not for lack of its program. */
const NEGATED = `assay_negated() {
  case \${!#} in 0 | 126 | 127 | ${FLOODED}) return 0;; esac;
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

/** Ends a `$( )` that must be empty. A tool that broke printed nothing too, whereas 1 and 123 are how a search finds nothing. */
const SILENT = `assay_silent() {
  case $? in 0 | 1 | 123 | ${SIGPIPE}) ;; *) echo failed; echo 'assay: a command failed, so its empty output shows nothing' >&2;; esac;
}`;

/** Bash's own `wait` succeeds whatever became of the jobs. */
const WAIT = `assay_wait() {
  assay_status=0;
  for assay_job in \${assay_jobs[@]+"\${assay_jobs[@]}"}; do wait "$assay_job" || assay_status=$?; done;
  assay_jobs=();
  wait;
  return "$assay_status";
}`;

const FUNCTIONS = [STOPS, DRAINS, PIPELINE, NEGATED, SEARCHED, SOUGHT, SILENT, WAIT];

/** For a function that the script hands to another bash, as with `xargs bash -c`. */
export const EXPORTS = `export assay_errexit assay_pipefail; export -f ${FUNCTIONS.map((text) => text.split('(')[0]).join(' ')}`;

/** On one line, so that the script's line numbers stay. The variables hold the sign that `set` last gave each option. */
export const HELPERS = ['assay_errexit=- assay_pipefail=-', ...FUNCTIONS]
  .map((definition) => `${definition.replace(/\n\s*/g, ' ')}; `)
  .join('');
