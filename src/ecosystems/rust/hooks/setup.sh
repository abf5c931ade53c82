shim cargo
