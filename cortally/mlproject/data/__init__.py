"""Recordings to windows: sources, preprocessing, cutting, splits and the cache."""
