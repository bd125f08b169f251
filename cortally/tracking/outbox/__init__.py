"""Keeps each run on this machine's disk until its store has all of it."""
