shim ctest
