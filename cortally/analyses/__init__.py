"""The analyses of a benchmark, by subject. Function, result and figure are together."""
