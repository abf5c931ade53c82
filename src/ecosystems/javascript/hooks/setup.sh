# Every Node process loads the hooks for Jest, Vitest and Mocha, and has the reporter for node:test.
export ASSAY_NODE_OPTIONS="--require \"$ASSAY_HOOKS/javascript/preload.cjs\" --test-reporter=\"$ASSAY_HOOKS/javascript/node-test.mjs\" --test-reporter-destination=stdout"
export NODE_OPTIONS="$ASSAY_NODE_OPTIONS${NODE_OPTIONS:+ $NODE_OPTIONS}"
shim node
