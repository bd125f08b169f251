"""A benchmark's citations as BibTeX. No field holds anything that its citation does not state."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

import pandas as pd

from cortally.analyses.scores import Scores
from cortally.base.phrases import listing
from cortally.report.tables import latex_text
from cortally.scores.grid import dataset_labels
from cortally.tracking.schema import FLOOR_MODELS

_ENTRY = re.compile(r"@\s*([A-Za-z]+)\s*\{")
_NAME = r"[^\W\d_a-z][\w'’-]*(?: [^\W\d_a-z][\w'’-]*)*"
_AUTHORS = rf"{_NAME}(?:(?:, and |, | and ){_NAME})*(?: et al\.)?"
_REFERENCE = re.compile(rf"({_AUTHORS}) \(([0-9]{{4}})\)[.,]? *(.*)")
_NEXT_REFERENCE = re.compile(rf"; (?={_AUTHORS} \([0-9]{{4}}\))")
_LINKS = {
    "doi": re.compile(r"(?:doi: ?|https?://(?:dx\.)?doi\.org/)(10\.[^\s{}\\]*[^\s{}\\.,;])", re.I),
    "url": re.compile(r"(https?://[^\s{}\\]*[^\s{}\\.,;)])"),
}
REFERENCES = "references.bib"


def references(scores: Scores) -> str:
    """Return BibTeX for all that is ranked, or nothing if no score has a citation."""
    rows = pd.concat([part.rows() for part in list(scores.parts.values()) or [scores]])
    rows = rows.reset_index(drop=True).reindex(
        columns=["model", "task", "dataset", "citation", "model_citation"]
    )
    rows["label"] = dataset_labels(rows)
    cited, uncited = [], []
    for what, name, column in (
        ("dataset", "label", "citation"),
        ("model", "model", "model_citation"),
    ):
        for who, citations in rows.groupby(name)[column]:
            texts = sorted(set(citations.dropna().astype(str)))
            cited += [(f"the {what} {who}", citation) for citation in texts]
            if not texts and (what == "dataset" or who not in FLOOR_MODELS):
                uncited.append(f"the {what} {who}")
    return to_bibtex(cited, uncited) if cited else ""


def to_bibtex(cited: Iterable[tuple[str, str]], uncited: Iterable[str] = ()) -> str:
    """Return each reference once, under a comment that says what it is cited for.

    ``cited`` pairs a name with its citation: BibTeX entries, which are kept as they are, or a
    reference on each line. Different entries with one key get the keys ``key-2`` and so on.
    """
    entries: dict[str, tuple[str, dict[str, None]]] = {}
    for name, citation in cited:
        for entry in _entries(citation):
            entries.setdefault("".join(entry.split()), (entry, {}))[1][name] = None
    blocks, keys = [], set()
    for entry, names in entries.values():
        if head := re.match(r"(@\s*\w+\s*\{)\s*([^\s,={}\"]*)\s*,", entry):
            wanted = head[2] or "reference"
            spellings = (wanted, *(f"{wanted}-{n}" for n in range(2, len(entries) + 2)))
            key = next(spelling for spelling in spellings if spelling.casefold() not in keys)
            keys.add(key.casefold())
            entry = f"{head[1]}{key},{entry[head.end() :]}"
        blocks.append(f"{_comment('For ' + listing(names, limit=30))}\n{entry}")
    without = list(uncited)
    if without:
        blocks.append(_comment(f"No citation is recorded for {listing(without, limit=100)}"))
    return "\n\n".join(blocks) + "\n"


def _entries(citation: str) -> Iterator[str]:
    """Whatever is not a whole BibTeX entry is taken as references in words."""
    while start := _ENTRY.search(citation):
        depth = 0
        for brace in re.finditer(r"[{}]", citation[start.start() :]):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                break
        if depth:
            yield from _in_words(citation[: start.start()])
            citation = " ".join(citation[start.start() :].split())
            break
        end = start.start() + brace.end()
        yield from _in_words(citation[: start.start()])
        yield citation[start.start() : end]
        citation = citation[end:]
    yield from _in_words(citation)


def _in_words(text: str) -> Iterator[str]:
    for line in text.splitlines():
        if not line.lstrip().startswith("%"):
            references = _NEXT_REFERENCE.split(" ".join(line.split()))
            yield from (_misc(reference) for reference in references if re.search(r"\w", reference))


def _misc(reference: str) -> str:
    fields, key, rest = {}, reference.split()[0], reference
    if parts := _REFERENCE.fullmatch(reference):
        authors, year, rest = parts.groups()
        names = re.split(r", and |, | and ", authors.removesuffix(" et al."))
        others = ["others"] if authors.endswith(" et al.") else []
        fields["author"] = " and ".join([*(f"{{{_text(name, True)}}}" for name in names), *others])
        fields["year"], key = year, names[0] + year
    key = re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", key).casefold()) or "reference"
    if "author" not in fields:
        fields["key"] = key  # Styles sort by this where there is no author.
    if rest:
        fields["howpublished"] = _text(rest)
    for field, pattern in _LINKS.items():
        if link := pattern.search(reference):
            fields[field] = link[1]
    return f"@misc{{{key},\n" + "".join(f"  {k} = {{{v}}},\n" for k, v in fields.items()) + "}"


def _text(text: str, is_name: bool = False) -> str:
    """BibTeX counts braces even after a backslash."""
    escaped = latex_text(text).replace(r"\{", r"\textbraceleft{}")
    escaped = escaped.replace(r"\}", r"\textbraceright{}")
    return escaped.replace(r"\textquotesingle{}", "'") if is_name else escaped


def _comment(text: str) -> str:
    """BibTeX starts an entry at any @, even in a comment."""
    return f"% {' '.join(text.split()).replace('@', ' at ')}."
