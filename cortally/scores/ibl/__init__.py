"""Reads and scores prediction files in the format of the IBL BrainWideBench."""
