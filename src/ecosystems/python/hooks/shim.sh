# Restores the hooks where a script has replaced PYTHONPATH.
case ${_name:?} in
python | python3 | pytest)
  case ${PYTHONPATH-} in
  "$ASSAY_HOOKS/python"*) ;;
  *) export PYTHONPATH="$ASSAY_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}" ;;
  esac
  ;;
esac
