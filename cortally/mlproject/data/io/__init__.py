"""Readers of the files that hold recordings, events and tables."""
