"""The analyses, one to a file: arrays in, tables out."""
