"""Support code that the tests and the benchmarks share."""
