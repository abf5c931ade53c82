# Restores the hooks where a script has replaced NODE_OPTIONS.
case ${_name:?} in
node)
  replace "${NODE_OPTIONS-}" "$ASSAY_NODE_OPTIONS" '' || export NODE_OPTIONS="$ASSAY_NODE_OPTIONS ${NODE_OPTIONS-}"
  # Once there are two reporters, Node wants a destination for each.
  case "${_rest?} $*" in
  *--test-reporter-destination*) ;;
  *--test-reporter*) case ${1-} in -*) set -- --test-reporter-destination=stdout "$@" ;; esac ;;
  esac
  ;;
esac
