"""Runs the code of a recipe in docs/architecture.md."""

from pathlib import Path


def recipe(heading):
    """Return the names that the first block of Python under this heading defines."""
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split(f"# {heading}\n")[1].split("```python")[1].split("```")[0], names)
    return names
