export NODE_OPTIONS="--require \"$ASSAY_HOOKS/javascript/whole-output.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}"
