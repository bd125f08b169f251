"""Seeded damage to a file's bytes, and to the structure that they hold."""

import copy
import io
import math
import re
import zipfile

import numpy as np

WORDS = [
    *("", " ", "0", "-1", "1", "0.5", "1,5", "1.234,5", "1e999", "-1e308", "1e-999", "9" * 30),
    *("9" * 5000, "nan", "inf", "-inf", "N/A", "true", "null", "50%", "%", "±", "1 ± 2 ± 3"),
    *("1 ± inf", "٣", "²", "１", "ß", "é", "\u200b", "\u2028", "😀", "x" * 300, "#", "# x", "=1+1"),
    *("'", '"', "*", "{x}", "[", "..", ".", "a\nb", "a,b", "a\tb", "2024-01-01", "mean", "model"),
    *("score", "dataset", "seed", "perfect", "100", "eeg", "all", "dummy"),
]
VALUES = [
    *(None, True, False, 0, -1, 2, 0.5, 1e308, -1e308, 2**63, 10**400, math.nan, math.inf),
    *([], {}, [[]], [None], [1, "a"], [1, 2], {"a": 1}, {"": None}, "\ud800", "a\0b"),
]
_BYTES = [b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\xef\xbb\xbf", b"\xff\xfe", b"\r", b"\n", b'"']


def in_bytes(rng, content):
    data = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 5))):
        # Headers and footers say how the rest is read.
        at = rng.choice((rng.randint(0, 150), len(data) - rng.randint(0, 150), *[-1] * 3))
        at = at if 0 <= at < len(data) else rng.randrange(len(data) + 1)
        end = at + rng.choice((1, 2, 8, 64))
        match rng.randrange(7):
            case 0:
                del data[at:]
            case 1:
                del data[at:end]
            case 2:
                data[at:at] = data[at:end]
            case 3:
                data[at:at] = rng.choice(_BYTES)
            case 4:
                patch = rng.choice(_BYTES)
                data[at : at + len(patch)] = patch
            case _:
                data[at : at + 1] = bytes(
                    byte ^ 1 << rng.randrange(8) for byte in data[at : at + 1]
                )
    return bytes(data)


def in_words(rng, text, words=WORDS):
    """Replace a word or a number, or put something before it."""
    found = rng.choice(list(re.finditer(r"[\w.]+", text)))
    return text[: found.start()] + rng.choice(words) + text[rng.choice(found.span()) :]


def in_rows(rng, rows, values=WORDS, headings=WORDS):
    """Change cells, rows or columns of a table whose first row is its header."""
    rows = [list(row) for row in rows]
    for _ in range(rng.choice((1, 1, 2, 3))):
        row, column = rng.randrange(len(rows)), rng.randrange(len(rows[0]))
        match rng.randrange(9):
            case 0:
                rows.insert(rng.randrange(len(rows)), list(rows[row]))
            case 1 if len(rows) > 1:
                del rows[row]
            case 2 if len(rows[0]) > 1:
                rows = [own[:column] + own[column + 1 :] for own in rows]
            case 3 | 4:
                some = rng.choices(values, k=rng.choice((1, 2)))
                rows = [[*own, rng.choice(some)] for own in rows]
                rows[0][-1] = rng.choice(headings)
            case 5:
                rows[0][column] = rng.choice(headings)
            case _:
                rows[row][column] = rng.choice(values)
    return rows


def in_tree(rng, tree, keys=()):
    """Change values or keys anywhere in nested lists and dicts. ``keys`` may be added."""
    tree = copy.deepcopy(tree)
    for _ in range(rng.choice((1, 1, 2))):
        if not (places := list(_places(tree))):
            break
        # Each depth is as likely as another, however many values it has.
        depth = rng.choice(sorted({place[0] for place in places}))
        _, parent, key = rng.choice([place for place in places if place[0] == depth])
        _, other, other_key = rng.choice(places)
        value = copy.deepcopy(rng.choice([*VALUES, *WORDS[::3], *[other[other_key]] * 8]))
        match rng.randrange(6):
            case 0:
                del parent[key]
            case 1 | 2 if isinstance(parent, dict):
                parent[rng.choice(keys or WORDS)] = value
            case _:
                parent[key] = value
    return tree


def in_archive(rng, content, change):
    """Change one member of a zip file, which stays sound itself."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        names = old.namelist()
        chosen = rng.choice(names + [name for name in names if "worksheets" in name] * 8)
        for name in names:
            member = change(old.read(name)) if name == chosen else old.read(name)
            new.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def without_times(content):
    """Return a zip file whose bytes do not depend on when it was written."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            member = re.sub(rb"\d{4}-\d\d-\d\dT[\d:]+Z", b"2000-01-01T00:00:00Z", old.read(name))
            new.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def in_arrays(rng, arrays, kinds):
    """Change the type, shape or a value of one array, or drop it. ``kinds`` are the new types."""
    arrays = dict(arrays)
    name = rng.choice(sorted(arrays))
    array = np.array(arrays.pop(name))
    numbers = array if array.dtype.kind in "biuf" else np.zeros(array.shape)
    match rng.randrange(9):
        case 0:
            return arrays
        case 1:
            name = rng.choice([*arrays, "other"])
        case 2 | 3:
            array = numbers.astype(rng.choice(kinds))
        case 4:
            array = rng.choice([array[None], array[..., None], array.T, array.ravel()])
        case 5:
            array = np.atleast_1d(array)
            array = rng.choice([array[:0], array[:1], array[1:], array[..., :0], array[..., :1]])
        case 6:
            array = rng.choice([array.flat[0] if array.size else array, np.zeros_like(array)])
        case _ if array.size:
            odd = [math.nan, math.inf, 3e38, -3e38] if array.dtype.kind == "f" else []
            array.flat[rng.randrange(array.size)] = np.array(rng.choice([-1, 2, 99, *odd]))
    return arrays | {name: np.array(array, order="C")}


def _places(node, depth=0):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield depth, node, key
            yield from _places(node[key], depth + 1)
