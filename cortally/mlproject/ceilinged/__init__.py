"""Benchmarks that score a candidate against what the data's noise allows."""
