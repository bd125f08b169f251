"""Sweeps on Dask: where the workers come from, and how runs get to them and back."""
