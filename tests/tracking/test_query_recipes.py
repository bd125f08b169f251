"""Runs docs/queries.md, and compares what it prints with what the page says."""

import re
import subprocess
from pathlib import Path

import cortally

PAGE = (Path(__file__).parents[2] / "docs/queries.md").read_text(encoding="utf-8")
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", re.M | re.S)
FILTER = re.compile(r"^\| ([^|]+) \| (`+)(.+)\2 \|$", re.M)
FOUND = {
    "one model": [0.66, 0.68, 0.40, 0.44],
    "tasks by their beginning": [0.30, 0.32, 0.40, 0.44],
    "a setting, always as quoted text": [0.70, 0.74, 0.66, 0.68, 0.30, 0.32, 0.40, 0.44],
    "a range of scores": [0.70, 0.74],
    "two conditions": [0.74, 0.68],
}


def arguments(command):
    """Return what a real shell would pass to cortally."""
    script = f"cortally() {{ printf '%s\\0' \"$@\"; }}\n{command}"
    printed = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True)
    return printed.stdout.split("\0")[:-1]


def pattern(shown):
    """Spacing is free. … is one word, or at the end anything."""
    words = [r"\S+" if word == "…" else re.escape(word) for word in shown.split()]
    return " ".join(words) + ".*" * shown.endswith("\n…\n")


def test_every_recipe_prints_what_the_page_shows(lab, capsys):
    blocks, names = BLOCK.findall(PAGE), {}
    assert PAGE.count("```") == sum(4 if shown else 2 for *_, shown in blocks)
    assert all(shown for *_, shown in blocks[1:])
    for language, code, shown in blocks:
        capsys.readouterr()
        if language == "python":
            exec(code, names)
            out = capsys.readouterr().out
        else:
            printed = lab.cortally("", *arguments(code))
            assert printed.status == 0, printed.err
            out = printed.out
        assert re.fullmatch(pattern(shown), " ".join(out.split())), f"{code}\n{out}"

    filters = {what: text for what, _, text in FILTER.findall(PAGE)}
    assert filters.keys() == FOUND.keys()
    for what, text in filters.items():
        assert sorted(cortally.load_runs(filter=text).table["score"]) == sorted(FOUND[what]), what
