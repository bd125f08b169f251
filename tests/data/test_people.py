"""Who is used and who is left out: ``where``, ``exclude``, labels, and the spellings of names."""

import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortally import InputError
from cortally.base.notes import collect_notes
from cortally.catalog import Problem, TaskSpec
from cortally.catalog.conditions import Condition, matches
from cortally.mlproject.data.examples.selection import select_recordings
from cortally.mlproject.data.io.tables import read_rows
from tests.recordings import inventory_of, save, simulated_raw, write_folder
from tests.simulated.folders import write_table

PATTERN = {"pattern": "sub-{subject}.edf", "participants": "people.tsv"}
NFD = unicodedata.normalize("NFD", "José")


def select(folder, source=PATTERN, **more):
    dataset = {"source": source, "labels": {"events": ["a", "b"]}} | more
    task = {"name": "t", "window": {"duration": 1}, "datasets": {"d": dataset}}
    task |= {"objective": "regression"} if dataset["labels"].keys() == {"column"} else {}
    with collect_notes(quiet=True):
        return select_recordings(Problem(TaskSpec.model_validate(task), "d", folder), None)


def used(*arguments, **more):
    return [recording.subject for recording in select(*arguments, **more).recordings]


def touch(folder, *names):
    """Choosing reads no sample of an EDF file, so any bytes will do."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return folder


def cohort(folder, column, cells):
    rows = [(f"sub-p{n}", cell) for n, cell in enumerate(cells)]
    write_table(folder / "people.tsv", ("participant_id", column), *rows)
    return touch(folder, *(f"{name}.edf" for name, _ in rows))


def test_every_file_and_person_is_used_or_has_one_reason(tmp_path):
    touch(tmp_path, *(f"sub-{name}.edf" for name in "abcdef"), "old/sub-a.edf", "notes.txt")
    rows = ["a 30 ill", "b 12 ill", "c n/a well", "d 40 n/a", "e 50 other", "f 60 well", "g 20 ill"]
    rows.append("Mean 35")
    write_table(tmp_path / "people.tsv", ("subject", "age", "group"), *map(str.split, rows))
    selection = select(
        tmp_path,
        PATTERN | {"exclude": "sub-f.edf"},
        where={"age": {"min": 18}},
        labels={"column": "group", "classes": ["ill", "well"]},
    )
    assert [recording.name for recording in selection.recordings] == ["sub-a.edf"]
    assert sorted((one.name, one.subject, one.reason) for one in selection.left_out) == [
        ("", "g", "in the table of participants, with no recording"),
        ("old/sub-a.edf", "", "not named by the pattern"),
        ("sub-b.edf", "b", "left out by 'where: age'"),
        ("sub-c.edf", "c", "left out by 'where: age', being empty"),
        ("sub-d.edf", "d", "whose group is empty"),
        ("sub-e.edf", "e", "whose group is not under 'labels'"),
        ("sub-f.edf", "f", "left out by 'exclude'"),
    ]


@pytest.mark.parametrize(
    ("limits", "inside", "outside", "unknown"),
    [
        (
            {"min": 18},
            ["89+", ">89", "71 y", "071Y", "71\uff0e5", "18,5", "20-25"],
            ["<18", "17 yrs", ""],
            [],
        ),
        ({"max": 95}, ["71 years", "≤95"], [">95", "96+"], ["89+", ">89", "90-99"]),
        ({"min": 1, "max": 89}, ["89"], [">89"], ["89+", "18 months", "old", "1,200"]),
    ],
)
def test_ages_as_people_write_them(limits, inside, outside, unknown):
    verdicts = [Condition(**limits).verdict(age) for age in (*inside, *outside, *unknown)]
    assert verdicts == [True] * len(inside) + [False] * len(outside) + [None] * len(unknown)


def test_a_value_that_cannot_be_judged_is_refused_only_where_it_decides(tmp_path):
    cohort(tmp_path, "age", ["70", "89+", "30"])
    with pytest.raises(InputError, match=r"'89\+' of the subject 'p1' .* may or may not"):
        select(tmp_path, where={"age": {"max": 95}})
    assert used(tmp_path, where={"age": {"max": 95, "without": "89+"}}) == ["p0", "p2"]
    assert used(tmp_path, where={"age": {"max": 95}, "subject": ["p0"]}) == ["p0"]
    with pytest.raises(InputError, match="'2 y' of the subject 'p1'"):
        select(cohort(tmp_path, "age_months", ["7", "2 y", "3"]), where={"age_months": {"max": 12}})


def respelt(word):
    forms = [word, word.upper(), word.title(), f"{word}.", f"\u200b{word}"]
    forms += [word.replace(" ", gap) for gap in ("\xa0", "  ", "_", "")]
    return st.sampled_from([*forms, unicodedata.normalize("NFD", word)])


GROUPS = ("dropped out", "médiocre", "female", "male")


@given(st.data(), st.sampled_from(GROUPS), st.sampled_from(["only", "without"]))
def test_where_finds_the_planted_people_however_they_are_spelt(tmp_path_factory, data, named, key):
    truth = [*GROUPS, *data.draw(st.lists(st.sampled_from(GROUPS), max_size=4))]
    cells = [data.draw(respelt(group)) for group in truth]
    folder = cohort(tmp_path_factory.mktemp("people"), "state", cells)
    selection = select(folder, where={"state": {key: data.draw(respelt(named))}})
    expected = [f"p{n}" for n, group in enumerate(truth) if (group == named) == (key == "only")]
    assert [recording.subject for recording in selection.recordings] == expected
    assert len(selection.recordings) + len(selection.left_out) == len(truth)


def test_synonyms_match_and_slips_are_refused(tmp_path):
    cohort(tmp_path, "sex", ["F", "female", "M", "male"])
    assert used(tmp_path, where={"sex": "F"}) == ["p0", "p1"]
    assert used(tmp_path, where={"sex": {"only": "*", "without": "Male"}}) == ["p0", "p1"]
    for slip in ("contorl", "contrl", "Controls"):
        cohort(tmp_path, "group", ["control", slip, "patient", "patient"])
        with pytest.raises(InputError, match=f"'{slip}' of the subject 'p1'.* nearly 'control'"):
            select(tmp_path, where={"group": {"without": "control"}})
        assert used(tmp_path, where={"group": {"only": "control", "without": slip}}) == ["p0"]
    cohort(tmp_path, "group", ["typical", "atypical", "site a", "site b"])
    assert used(tmp_path, where={"group": ["typical", "site a"]}) == ["p0", "p2"]


def test_genotypes_are_not_taken_for_spellings_of_one_another(tmp_path):
    cohort(tmp_path, "genotype", ["AA", "Aa", "aa"])
    with pytest.raises(InputError, match=r"'Aa' of the subject 'p1'.* nearly 'AA'"):
        select(tmp_path, where={"genotype": "AA"})
    assert used(tmp_path, where={"genotype": {"only": "AA", "without": ["Aa", "aa"]}}) == ["p0"]


def test_a_misspelt_name_is_refused_but_not_one_whose_files_are_gone(tmp_path):
    cohort(tmp_path, "qc", ["ok", "ok", "bad"])
    for condition in ({"without": "p3"}, ["p0", "p3"]):
        with pytest.raises(InputError, match="Unknown subject 'p3'"):
            select(tmp_path, where={"subject": condition})
    with pytest.raises(InputError, match=r"matches 'sub-p3\.edf', which 'exclude' lists"):
        select(tmp_path, PATTERN | {"exclude": "sub-p3.edf"})
    (tmp_path / "sub-p2.edf").unlink()
    where = {"subject": {"without": "p2"}, "qc": {"without": "bad"}}
    assert used(tmp_path, where=where) == ["p0", "p1"]


def test_a_row_under_a_misspelt_name_does_not_let_its_person_in(tmp_path):
    cohort(tmp_path, "qc", ["ok", "ok", "bad"])
    (tmp_path / "sub-p2.edf").rename(tmp_path / "sub-pp2.edf")
    with pytest.raises(InputError, match="no row for the subjects pp2, so 'where: qc' cannot"):
        select(tmp_path, where={"qc": {"without": "bad"}})
    assert used(tmp_path) == ["p0", "p1", "pp2"]


def test_exclude_takes_a_folder_and_any_encoding_of_an_accent(tmp_path):
    touch(tmp_path, "ann/day1/x.edf", f"{NFD}/day1/x.edf", "bo/day1/x.edf")
    source = {"pattern": "{subject}/*/x.edf"}
    assert used(tmp_path, source | {"exclude": ["ann", "José/*/x.edf"]}) == ["bo"]
    assert used(tmp_path, source, where={"subject": {"without": "josé"}}) == ["ann", "bo"]


def test_other_recordings_are_looked_for_where_the_pattern_starts(tmp_path):
    touch(tmp_path, "ours/sub-1.edf", "ours/Sub 2.edf", "ours/more/sub-3.bdf", "theirs/sub-1.edf")
    selection = select(tmp_path, {"pattern": "ours/sub-{subject}.edf"})
    assert [one.name for one in selection.left_out] == ["ours/Sub 2.edf", "ours/more/sub-3.bdf"]
    assert select(tmp_path, {"pattern": "**/ours/sub-{subject}.edf"}).left_out == selection.left_out


def test_labels_of_people_are_read_in_any_spelling(tmp_path):
    cohort(tmp_path, "group", ["Patient", "patient", "CONTROL", "NA"])
    labels = {"column": "group", "classes": ["patient", "control"]}
    selection = select(tmp_path, labels=labels)
    assert [own.columns["group"] for own in selection.recordings] == ["patient"] * 2 + ["control"]
    assert selection.left_out[0].reason == "whose group is empty"
    assert len(used(tmp_path, labels=labels | {"classes": ["patient", "control", "NA"]})) == 4
    cohort(tmp_path, "age", ["71 y", "NA", "30", "nan"])
    ages = select(tmp_path, labels={"column": "age"}).recordings
    assert [float(own.columns["age"]) for own in ages] == [71, 30]


@pytest.mark.parametrize(
    ("key", "column", "cells", "read"),
    [
        ("path", "subject", ["AB", "NA", "Nan", "n/a"], ["AB", "NA", "Nan", ""]),
        ("path", "subject", ["1", "NA"], ["1", ""]),
        ("path", "group", ["PD", "NA", "NaN"], ["PD", "", ""]),
        ("path", "age", ["89+", "na", "-3"], ["89+", "", "-3"]),
        ("onset", "trial_type", ["ba", "na", "NA", "N/A"], ["ba", "na", "NA", ""]),
        ("onset", "syllable", ["BA", "NA"], ["BA", "NA"]),
        ("onset", "word", ["cat", "NA"], ["cat", ""]),
    ],
)
def test_what_a_table_takes_for_missing(tmp_path, key, column, cells, read):
    write_table(tmp_path / "t.tsv", (key, column), *enumerate(cells))
    assert [row.cells[column] for row in read_rows(tmp_path / "t.tsv", [key])] == read


def test_one_person_is_one_subject_in_file_names_manifests_and_tables(tmp_path):
    names = ["José", NFD, "P 1", "P\xa01", "P  1\u200b"]
    touch(tmp_path, *(f"{name}_{n}.edf" for n, name in enumerate(names)))
    write_table(
        tmp_path / "people.tsv",
        ("subject", "participant_id", "age"),
        ("x", NFD, 30),
        ("y", "P\u202f1", 40),
    )
    rows = [(unicodedata.normalize("NFC", f"{own}_{n}.edf"), own) for n, own in enumerate(names)]
    write_table(tmp_path / "list.tsv", ("path", "subject"), *rows)
    for source in ({"pattern": "{subject}_*.edf"}, {"manifest": "list.tsv"}):
        selection = select(tmp_path, source | {"participants": "people.tsv"})
        people = Counter((own.subject, own.columns["age"]) for own in selection.recordings)
        assert (people, selection.left_out) == ({("José", "30"): 2, ("P 1", "40"): 3}, [])
    for twin in ("Jose", "P_1"):
        with pytest.raises(InputError, match="a separator or an accent"):
            select(touch(tmp_path, f"{twin}_9.edf"), {"pattern": "{subject}_?.edf"})
        (tmp_path / f"{twin}_9.edf").unlink()


def test_conditions_on_events_match_or_ask(tmp_path):
    source = {"pattern": "patient-{subject}.edf", "events": "cues.tsv"}
    rows = ["1 a q Bad 0.3", "3 b Q ok 0.5", "5 a q ok miss", "7 b Q ok 0.1", "9 a q ok 1"]
    header = ("onset", "trial_type", "letter", "qc", "rt")
    write_table(write_folder(tmp_path, 3) / "cues.tsv", header, *map(str.split, rows))

    def onsets(**where):
        split = {"kind": "cross_subject"}
        dataset = {"source": source, "where": where}
        return sorted(set(inventory_of(tmp_path, dataset, split=split).examples.onsets))

    assert not matches("q", "Q")
    assert onsets(qc={"without": "bad"}) == [3, 5, 7, 9]
    assert onsets(rt={"min": 0.2, "without": "miss"}) == [1, 3, 9]
    assert onsets(letter=["q", "Q"]) == [1, 3, 5, 7, 9]
    assert [Condition(only="q", without="Q").admits(letter) for letter in "qQ"] == [True, False]
    for where, message in [
        ({"qc": {"without": "bda"}}, "Unknown qc 'bda'"),
        ({"rt": {"min": 0.2}}, "'miss' of some events .* is not a plain number"),
        ({"letter": "q"}, "is also spelt 'Q'"),
    ]:
        with pytest.raises(InputError, match=message):
            onsets(**where)


def test_conditions_of_a_split_match_or_ask(tmp_path):
    write_folder(tmp_path, 4)
    source = {"pattern": "patient-{subject}.edf", "participants": "people.tsv"}
    rows = [(771, 30, "Köln"), (772, 40, "Bonn"), (773, "89+", "Ko\u0308ln"), (774, 50, "Ulm")]
    write_table(tmp_path / "people.tsv", ("subject", "age", "site"), *rows)

    def tested(by, test):
        split = {"kind": "predefined", "by": by, "test": test, "val": 0.3}
        inventory = inventory_of(tmp_path, {"source": source}, split=split)
        return set(inventory.examples.origins[inventory.split.test])

    assert tested("age", {"min": 45}) == {2, 3}
    assert tested("site", ["Köln"]) == {0, 2}
    with pytest.raises(InputError, match=r"'89\+' of some windows may or may not"):
        tested("age", {"min": 45, "max": 95})
    with pytest.raises(InputError, match="Unknown site 'Bon'"):
        tested("site", {"without": ["Bon", "Köln"]})


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    raw = simulated_raw(0, channels=[f"E{n}" for n in range(16)], seconds=400)
    raw.save(folder / "a_raw.fif", split_size="2MB", verbose="error")
    save(simulated_raw(1), folder / "b_raw.fif")
    return folder, raw, sorted(path.name for path in folder.glob("a_raw-*.fif"))


@pytest.mark.parametrize("pattern", ["{subject}_*.fif", "{subject}.fif", "{subject}_raw.fif"])
def test_the_pieces_of_a_file_are_one_recording(pieces, pattern):
    folder, raw, later = pieces
    selection = select(folder, {"pattern": pattern})
    assert [recording.name for recording in selection.recordings] == ["a_raw.fif", "b_raw.fif"]
    np.testing.assert_allclose(selection.recordings[0].read().get_data(), raw.get_data(), rtol=1e-6)
    assert len(later) > 1
    assert {(one.name, one.reason) for one in selection.left_out} == {
        (name, "read with the first piece of a split file") for name in later
    }
    assert len(used(folder, {"pattern": pattern, "exclude": "a_raw.fif"})) == 1


def test_a_manifest_of_pieces(pieces):
    folder, _, later = pieces

    def subjects(*rows):
        write_table(folder / "list.tsv", ("path", "subject"), *rows)
        return used(folder, {"manifest": "list.tsv"})

    assert subjects(*((name, "a") for name in (*later, "a_raw.fif"))) == ["a"]
    with pytest.raises(InputError, match=r"later piece of a_raw\.fif, which the source does not"):
        subjects(*((name, "a") for name in later))
    with pytest.raises(InputError, match="gives it another subject"):
        subjects(("a_raw.fif", "a"), (later[0], "b"))
