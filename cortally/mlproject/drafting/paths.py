"""Infers from the paths of recordings what their parts stand for, and who is who.

Each path is cut into words, numbers and dates, and aligned with a path of the commonest shape.
A place where the paths differ is a field. The word before a number says what the number counts.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cortally.base.names import natural
from cortally.base.phrases import listing
from cortally.mlproject.data.recording import plain_name

PathFields = dict[str, list[str]]
"""By each field's name, in the order of the path, its value in each file. It may be empty."""

UNKNOWN = "field"
_COUNTS = {
    "subject": "sub subj subject sbj participant person user volunteer proband vp pp id",
    "initial": "s p",  # Of a subject, or of a session or a part.
    "session": "ses sess session day visit week night",
    "run": "run r block blk",
}
_MEANS = {
    # Nobody is in two of these.
    "group": "h hc healthy control controls ctrl ctl normal patient patients pat case cases mdd "
    "depressed depression pd parkinson parkinsons ad alzheimer mci ftd sz scz schizophrenia adhd "
    "asd autism td epilepsy stroke male female men women young older elderly children adults",
    # One person is recorded in several of these.
    "condition": "ec eo open closed eyesopen eyesclosed rest resting task baseline pre post before "
    "after left right awake sleep drug placebo sham",
}
_ROLES = {word: role for role, words in (_COUNTS | _MEANS).items() for word in words.split()}
_MONTH, _DAY, _YEAR = "(?:0[1-9]|1[0-2])", "(?:[0-2][0-9]|3[01])", "(?:19|20)[0-9]{2}"
_DATE = (
    rf"(?:{_YEAR}[-_.]?{_MONTH}[-_.]?{_DAY}|{_DAY}[-_.]{_DAY}[-_.]{_YEAR})"
    r"(?:[-_.T ]+[0-9]{2}(?:[-_.:h]?[0-9]{2}){2})?(?![0-9])"
)
_LETTERS = r"(?:[^\W\d_]|[\u0300-\u036f])+"
_TOKEN = re.compile(
    r"(?<![^\W_])(?P<key>(?i:sub|subject|ses|session|task))"
    r"(?:-|(?<=[a-z])(?=[A-Z](?![^\W_])))(?P<value>[^\W_]+)"  # As in sub-x7 or subjectA.
    rf"|(?P<date>{_DATE})|(?P<number>[0-9]+)|(?P<word>{_LETTERS})"
)
_AGREE = 0.7


class _Token(NamedTuple):
    """``kind`` is ``word`` (one or several), ``number`` (or another label), ``date`` or ``/``."""

    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def role(self) -> str:
        return _ROLES.get(self.text.casefold(), "")


_AlignedTokens = list[_Token | None]


@dataclass(frozen=True)
class PathScheme:
    """The fields of some paths, and the patterns that may capture them, the most exact first."""

    fields: PathFields
    patterns: list[str]
    is_initial: bool = False
    """Whether only a letter such as S, or a group's name, marks the subject."""


def infer_scheme(stems: Sequence[str]) -> PathScheme:
    """Find the fields of relative paths that have no extension."""
    # A folder P300 among N170 and SSVEP is no participant.
    folders = [(depth, part) for stem in stems for depth, part in enumerate(stem.split("/"))]
    n_counted = Counter(depth for depth, part in folders if _counts(_tokens(part, 0)))
    counted = {
        depth for depth, n in Counter(d for d, _ in folders).items() if n_counted[depth] > n / 2
    }
    tokens = [list(_path_tokens(stem, counted)) for stem in stems]
    shapes = [tuple(token.kind for token in of_path) for of_path in tokens]
    usual = shapes.index(Counter(shapes).most_common(1)[0][0])
    rows = [_aligned(of_path, tokens[usual]) for of_path in tokens]
    columns = [part for column in zip(*rows, strict=True) for part in _by_word(list(column))]
    is_odd = [shape != shapes[usual] for shape in shapes]
    roles = [_role(columns, index) for index in range(len(columns))]
    is_initial = "subject" not in roles and "initial" in roles
    fields: PathFields = {}
    pieces = []
    for index, (column, role) in enumerate(zip(columns, roles, strict=True)):
        values = [token.text if token else "" for token in column]
        if role in ("subject", "initial"):
            # In a path of another shape, a number is only a subject's after a word that says so.
            marks = [bool(token and token.role) for token in columns[index - 1]]
            values = [
                value if is_marked or not odd else ""
                for value, is_marked, odd in zip(values, marks, is_odd, strict=True)
            ]
        if role == "initial":
            role = _initials_role(values, fields.get("subject"), is_initial)
            is_letter = all(len(token.text) == 1 for token in columns[index - 1] if token)
            role = "" if role == "session" and not is_letter else role
        pieces.append(_piece(fields, role, values))
    reference = [column[usual] for column in columns]
    return PathScheme(fields, _patterns(stems[usual], reference, pieces), is_initial)


def _path_tokens(stem: str, counted: set[int]) -> Iterator[_Token]:
    start, parts = 0, stem.split("/")
    for depth, part in enumerate(parts, 1):
        tokens = _tokens(part, start)
        has_count = bool(_counts(tokens) - ({"initial"} if depth - 1 not in counted else set()))
        if depth == len(parts) or has_count or any(token.kind == "date" for token in tokens):
            yield from tokens
        else:  # A folder such as N170 or xk39q is one name.
            yield _Token("word", part, start)
        start += len(part) + 1
        if depth < len(parts):
            yield _Token("/", "/", start - 1)


def _tokens(part: str, offset: int) -> list[_Token]:
    tokens: list[_Token] = []
    for match in _TOKEN.finditer(part):
        if match["key"]:
            tokens.append(_Token("word", match["key"], offset + match.start()))
            tokens.append(_Token("number", match["value"], offset + match.start("value")))
        else:
            tokens.append(_Token(str(match.lastgroup), match[0], offset + match.start()))
    joined: list[_Token] = []
    for index, token in enumerate(tokens):
        is_apart = _is_count(tokens, index + 1) or token.text.casefold() == "task"
        if token.kind == "word" and joined and joined[-1].kind == "word" and not is_apart:
            first = joined.pop().start
            token = _Token("word", part[first - offset : token.end - offset], first)
        joined.append(token)
    return joined


def _counts(tokens: list[_Token]) -> set[str]:
    return {tokens[index - 1].role for index in range(len(tokens)) if _is_count(tokens, index)}


def _is_count(tokens: list[_Token], index: int) -> bool:
    """Whether this is a number after a word that says what it counts."""
    is_number = 0 < index < len(tokens) and tokens[index].kind in ("number", "date")
    return is_number and tokens[index - 1].role in (*_COUNTS, "group")


def _aligned(tokens: list[_Token], reference: list[_Token]) -> _AlignedTokens:
    """Return the token that stands in the place of each of the reference's, if any does."""
    if [token.kind for token in tokens] == [token.kind for token in reference]:
        return list(tokens)

    def likeness(i: int, j: int) -> float:
        one, other = tokens[i], reference[j]
        if one.kind != other.kind:
            return -1
        if _is_count(tokens, i) and _is_count(reference, j):
            return 4 if tokens[i - 1].role == reference[j - 1].role else 1
        is_same = (one.role or one.text.casefold()) == (other.role or other.text.casefold())
        return 3 if is_same and one.kind != "number" else 1

    # The best score and pairs for the first i tokens and the first j of the reference.
    best: list[tuple[float, dict[int, _Token]]] = [(0, {})] * (len(reference) + 1)
    for i, token in enumerate(tokens):
        previous, best = best, [(0, {})]
        for j in range(len(reference)):
            paired = (previous[j][0] + likeness(i, j), previous[j][1] | {j: token})
            best.append(max(previous[j + 1], best[j], paired, key=lambda option: option[0]))
    return [best[-1][1].get(j) for j in range(len(reference))]


def _by_word(column: _AlignedTokens) -> list[_AlignedTokens]:
    """Divide a place by its words, if every path has as many there."""
    words = [
        [
            _Token("word", m[0], token.start + m.start())
            for m in re.finditer(r"[^-_. ]+", token.text)
        ]
        for token in column
        if token and token.kind == "word"
    ]
    if len({len(of_path) for of_path in words}) != 1 or len(words[0]) < 2:
        return [column]
    remaining = iter(words)
    rows = [next(remaining) if token else [None] * len(words[0]) for token in column]
    return [list(part) for part in zip(*rows, strict=True)]


def _role(columns: list[_AlignedTokens], index: int) -> str:
    tokens = [token for token in columns[index] if token]
    before = [token for token in columns[index - 1] if token] if index else []
    if tokens[0].kind == "word":
        roles = {token.role for token in tokens}
        role = "count" if roles <= _COUNTS.keys() else meaning([token.text for token in tokens])
        # A word can stand for a number, as in subject_ann or session_B.
        marks, is_varied = {token.role for token in before}, len({t.text for t in tokens}) > 1
        is_counted = is_varied and len(marks) == 1 and marks <= {"subject", "session", "run"}
        return role or (marks.pop() if is_counted else "")
    said = Counter(token.role for token in before if token.role in (*_COUNTS, "group"))
    if tokens[0].kind != "/" and said:
        role = said.most_common(1)[0][0]
        if role not in ("initial", "group") and said.total() >= len(before) / 2:
            return role
        # Only a number that varies is a subject's in S01 or control01, unlike in P300.
        if said.total() > _AGREE * len(before) and len({token.text for token in tokens}) > 1:
            return "initial"
    if before and {token.text.casefold() for token in before} == {"task"}:
        return "task"
    if tokens[0].kind == "date":
        after = [token.kind for column in columns[index + 1 :] for token in column if token]
        return "session" if "/" in after else "date"
    return ""


def meaning(values: Sequence[str]) -> str:
    """Return ``group`` or ``condition`` if all the values are words for that."""
    roles = {_ROLES.get(re.sub("[-_ ]", "", value.casefold())) for value in values if value}
    return next((role for role in _MEANS if roles == {role}), "")


def _initials_role(values: list[str], subjects: list[str] | None, is_first: bool) -> str:
    """``is_first`` says that no plainer word than an initial or a group marks a subject."""
    if subjects is None:
        return "subject" if is_first else ""
    pairs = zip(values, subjects, strict=True)
    n_same = sum(plain_name(one) == plain_name(other) for one, other in pairs)
    is_rival = is_first and len(set(values)) >= len(set(subjects))
    return "subject" if is_rival or n_same > _AGREE * len(values) else "session"


def _piece(fields: PathFields, role: str, values: list[str]) -> str | None:
    """Add a field if the values make one. Return its part of the pattern, if it has one."""
    distinct = {value.casefold() for value in values} - {""}
    if len(distinct) <= 1 and role not in ("subject", "session"):
        return None
    if role == "count":
        return "*"
    for name, others in fields.items():
        pairs = {(plain_name(a), plain_name(b)) for a, b in zip(values, others, strict=True) if a}
        if role in (name, "") and all(a == b for a, b in pairs):
            return f"{{{name}}}" if values == others else "*"
        if not role and len(pairs) == len(distinct) == len(set(others)) > 2:
            return "*"  # It says nothing new, as a surname after a first name.
    if role == "subject" and role in fields:
        role = "second_id"
    if not role or role in fields:
        role = f"{UNKNOWN}{1 + sum(name.startswith(UNKNOWN) for name in fields)}"
    fields[role] = values
    return "*" if role == "date" else f"{{{role}}}"


def _patterns(stem: str, reference: _AlignedTokens, pieces: list[str | None]) -> list[str]:
    exact, end = "", 0
    for token, piece in zip(reference, pieces, strict=True):
        assert token is not None
        exact += stem[end : token.start] + (piece or token.text)
        end = token.end
    exact = re.sub(r"\*([-_. ]*\*)+", "*", exact + stem[end:])
    parts = [part if "{" in part or "*" not in part else "*" for part in exact.split("/")]
    loose = [re.sub(r"^[^{]*$|(?<=\}[^{])[^{}]*$", "*", part) for part in parts]
    return [exact, "/".join(parts), "/".join([*parts[:-1], loose[-1]]), "/".join(loose)]


class People(NamedTuple):
    """The fields that together name a person, and if the paths leave that open, the question."""

    fields: list[str]
    question: str = ""


def who_is_who(scheme: PathScheme, folder: str, listed: Sequence[str] = ()) -> People:
    """Say which fields name a person. ``listed`` are the names in a table of participants."""
    fields = {name: texts for name, texts in scheme.fields.items() if len(set(texts) - {""}) > 1}
    unknown = [name for name in fields if name.startswith(UNKNOWN)]
    if "subject" not in scheme.fields:
        names = set(map(plain_name, listed))
        for name in unknown:
            if set(map(plain_name, fields[name])) == names:
                return People([name])
        is_one_persons = "subject" in infer_scheme([folder]).fields
        if is_one_persons or not (unknown or "group" in fields or list(fields) == ["date"]):
            return People([])
        if _names_people(fields, scheme.patterns[0]):
            return People(unknown[:1])
        likeliest = max(unknown or fields, key=lambda name: len(set(fields[name])))
        return People(
            [],
            f"The paths do not say who is who. {_choices(fields)} Name the field that tells people "
            f"apart, as in --subject {likeliest}, or several that do so "
            "together. Give --subject file if each file is another person, or --subject none if "
            "all are one person's.",
        )
    subjects = scheme.fields["subject"]
    if "second_id" in fields:
        return People(
            ["subject"],
            f"The paths have two numbers that may be the subject's. {_choices(fields)} Give "
            "--subject subject or --subject second_id, or correct a file that is misnamed.",
        )
    chosen, order = ["subject"], list(scheme.fields)
    for name, values in fields.items():
        both = zip(subjects, values, strict=True)
        pairs = {(plain_name(subject), value.casefold()) for subject, value in both if subject}
        if len(pairs) == len({subject for subject, _ in pairs}):
            continue  # No subject comes with two of its values.
        is_serial = len(set(values)) == len(values) and not scheme.is_initial
        is_group = name != "task" and meaning(values) == "group"
        is_above = order.index(name) < order.index("subject")
        if is_group and is_above:
            chosen.insert(0, name)
        elif is_group or (name in unknown and is_above and not is_serial):
            return People(
                chosen,
                f"The same subject comes with several values of {name} ({values_text(values)}). "
                f"Give --subject {' '.join(chosen)} if that is one person, --subject {name} "
                f"{' '.join(chosen)} if they are different people, or --subject {name} if that "
                "alone names the person.",
            )
    return People(chosen)


def _names_people(fields: PathFields, pattern: str) -> bool:
    """Whether the first field is the subject, as in ``ann/day1`` or ``07/07_2``.

    It is where sessions or runs follow it, or where a folder's number comes again in its files.
    """
    (first, values), *rest = fields.items()
    names = set(map(plain_name, values))
    # 'ann' and 'ann_redo' may be one person.
    words = [set(re.split("[-_. ]+", value.casefold())) for value in set(values)]
    if not first.startswith(UNKNOWN) or "" in names or any(a < b for a in words for b in words):
        return False
    if pattern.count(f"{{{first}}}") > 1 and all(value.isdecimal() for value in values):
        return True
    later = {name for name, _ in rest}
    return bool(later & {"session", "run"}) and later <= {"session", "run", "date", "condition"}


def _choices(fields: Mapping[str, list[str]]) -> str:
    each = (f"{name} ({values_text(values)})" for name, values in fields.items())
    return f"They differ in {listing(each)}."


def values_text(values: Sequence[str], limit: int = 4) -> str:
    """List the different values."""
    return listing(sorted(set(values) - {""}, key=natural), limit=limit)
