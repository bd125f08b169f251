"""The object that users hold: a score table, its analyses, and their output folder."""
