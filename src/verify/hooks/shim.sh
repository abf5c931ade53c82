#!/usr/bin/env bash
# Stands first on PATH under a runner's name. It restores the hooks where a script has replaced their variables, and
# keeps a copy of what the runners without hooks print.
name=${0##*/} reports=$ASSAY_REPORTS
others=:$PATH:
others=${others//":${0%/*}:"/:}
others=${others#:} others=${others%:}
real=$(PATH=$others type -P "$name")
# A version manager's own shim can lead back here.
[ "$ASSAY_SHIM" = $$ ] && PATH=$others
export ASSAY_SHIM=$$
[ -n "$reports" ] || exec "$real" "$@"

# Whatever the tests start in turn is their own business.
recorded() {
  env -u ASSAY_REPORTS NODE_OPTIONS="${NODE_OPTIONS/"$ASSAY_NODE_OPTIONS"/}" "$real" "$@" 2>&1 |
    tee "$reports/$$-$RANDOM.$name"
  return "${PIPESTATUS[0]}"
}

# Go takes -C only as its first flag, on either side of "test".
if [[ $name == go && "$1 $2" == 'test -C' ]]; then cd "$3" && set -- test "${@:4}"; fi
if [[ $name == go && $1 == -C && $3 == test ]]; then cd "$2" && shift 2; fi

case "$name $* " in
node*)
  [[ $NODE_OPTIONS == *"$ASSAY_NODE_OPTIONS"* ]] || export NODE_OPTIONS="$ASSAY_NODE_OPTIONS $NODE_OPTIONS"
  # Once there are two reporters, Node wants a destination for each.
  own="${NODE_OPTIONS/"$ASSAY_NODE_OPTIONS"/} $*"
  if [[ $own == *--test-reporter* && $own != *--test-reporter-destination* && $1 == -* ]]; then
    set -- --test-reporter-destination=stdout "$@"
  fi
  ;;
py*) [[ $PYTHONPATH == "$ASSAY_HOOKS/python"* ]] || export PYTHONPATH=$ASSAY_HOOKS/python${PYTHONPATH:+:$PYTHONPATH} ;;
*' --no-run '* | *' --list '* | *' --help '* | *' --version '* | 'ctest'*' -N '* | 'ctest'*' --show-only'*) ;;
'go test '*' -c '* | 'go test -c '* | 'go test'*' -list'*) ;;
'go test'*' -json '*) recorded "$@"; exit ;;
'go test '*)
  recorded test -json "${@:2}" | NODE_OPTIONS= "$ASSAY_NODE" "$ASSAY_HOOKS/go-text.cjs" "$@"
  exit "${PIPESTATUS[0]}"
  ;;
'cargo test '* | 'cargo '[+-]*' test '* | ctest*)
  # Their quiet forms name no test.
  loud=()
  for word; do [[ $word == -[qQ] || $word == --quiet ]] || loud+=("$word"); done
  recorded "${loud[@]}"
  exit
  ;;
esac
exec "$real" "$@"
