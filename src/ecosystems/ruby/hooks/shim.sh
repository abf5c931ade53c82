# Restores the hook where a script has replaced RUBYOPT.
case ${_name:?} in
ruby)
  case ${RUBYOPT-} in
  *"${ASSAY_RUBYOPT-}"*) ;;
  *) export RUBYOPT="$ASSAY_RUBYOPT${RUBYOPT:+ $RUBYOPT}" ;;
  esac
  ;;
esac
