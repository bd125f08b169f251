"""Who is who, from the paths alone: the planted people, or a question."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortally.mlproject.data.recording import plain_name
from cortally.mlproject.drafting.paths import infer_scheme, who_is_who

pytestmark = pytest.mark.quick

NAMES = ["ann", "bo", "mary_jane", "Zoë", "cy"]


def people_of(stems, folder="lab"):
    """Return each path's person, or None if that is asked."""
    naming = infer_scheme(stems)
    fields, question = who_is_who(naming, folder)
    if question:
        return None
    return [tuple(plain_name(naming.fields[f][n]) for f in fields) for n in range(len(stems))]


def is_same_division(found, planted):
    return len(set(found)) == len(set(planted)) == len(set(zip(found, planted, strict=True)))


def laid_out(template, words=("",)):
    """``n`` numbers a person, and ``k`` a person's recordings. ``w`` takes each of the words."""
    cells = list(product(words, range(1, 6), (1, 2, 3)))
    stems = [
        template.format(
            w=w,
            n=n,
            k=k,
            name=NAMES[n - 1],
            letter=chr(64 + n),
            day=f"{3 * n + k:02}",
            serial=serial,
        )
        for serial, (w, n, k) in enumerate(cells, 100)
    ]
    return stems, cells


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("sub-{n:02}_run-{k}_raw", [""]),
        ("S{n:03}/S{n:03}R{k:02}", [""]),
        ("subject{n}/session{k}/data_2020-01-{day}-10.11.12", [""]),
        ("Participant {n}/Day {k}/eeg", [""]),
        ("P{n:02}_S{k}", [""]),
        ("day{k}/vp{n}", [""]),
        ("202001{day}_subj{n}", [""]),
        ("sub{n}/2020-01-{day}/rec", [""]),
        ("{serial}_sub{n}_block{k}", [""]),
        ("P300/patient_{n}/{k}", [""]),
        ("sub{n}_{w}_{k}", ["faces", "big_houses"]),
        ("S{n}_{w}_{k}", ["control", "drug"]),
        ("{w}/s{n}_r{k}", ["eyes_open", "eyes_closed"]),
        ("{w}_S{n}_{k}", ["pre", "post"]),
        ("{name}/day{k}", [""]),
        ("subject_{letter}/session_{w}/{k}", ["A", "B"]),
        ("subject{letter}_{k}", [""]),
        ("{name}_session1_run{k}", [""]),
        ("{n:02}/{n:02}_{k}", [""]),
        ("sub-x{n}y_task-{w}_run-{k}", ["rest", "n2pc"]),
    ],
)
def test_one_field_names_a_person(template, words):
    stems, cells = laid_out(template, words)
    assert is_same_division(people_of(stems), [n for _, n, _ in cells])


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{w} S{n} {k}", ["H", "MDD"]),
        ("{w}/sub-{n:02}/run{k}", ["patients", "controls"]),
        ("{w}{n:02}_{k}", ["PD", "HC"]),
        ("{w}{n}/session{k}/rest", ["Male", "Female"]),
    ],
)
def test_each_group_numbers_its_own_people(template, words):
    stems, cells = laid_out(template, words)
    assert is_same_division(people_of(stems), [cell[:2] for cell in cells])


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{name}", [""]),
        ("{name}{w}_run{k}", ["", "_redo"]),
        ("P300_{name}_{k}", [""]),
        ("A{n:02}{w}", ["T", "E"]),
        ("{n}_{k}", [""]),
        ("rec_2020-01-{day}", [""]),
        ("{name}_s{k}", [""]),
        ("S{k}/P{n}", [""]),
        ("{w}/sub{n}_{k}", ["berlin", "paris"]),
        ("{w}/sub{n}_{k}", ["control", "exercise"]),
        ("{w}{n}_{k}", ["sub", "pilot"]),
        ("sub{n}_{w}_{k}", ["male", "female"]),
    ],
)
def test_what_the_paths_leave_open_is_asked(template, words):
    assert people_of(list(dict.fromkeys(laid_out(template, words)[0])), "P300") is None


def test_a_file_in_another_persons_folder_is_asked_about():
    stems = laid_out("sub{n}/sub{n}_run{k}")[0]
    assert people_of(stems)
    assert people_of([*stems, "sub1/sub2_run4"]) is None


def test_runs_alone_and_a_subjects_own_folder_are_one_person():
    assert people_of(["run1", "run2", "run3"]) == [()] * 3
    assert people_of(["monday", "friday"], "subject7") == [()] * 2


@settings(max_examples=200)
@given(st.data())
def test_untidy_names_never_divide_one_person(data):
    def one_of(*options):
        return data.draw(st.sampled_from(options))

    word, joint = one_of("sub-", "Subject", "S", "p", "participant_"), one_of("_", " ", "/", "-x_")
    groups = one_of([""], ["HC_", "AD_"], ["patients/", "controls/"])
    ends = one_of(["run1", "run2"], ["EC", "EO"], ["1", "2", "3"], ["2021-03-04", "2021-03-09"])
    cells = list(product(groups, range(8, 14), ends))
    stems = [f"{group}{word}{n:02}{joint}{end}" for group, n, end in cells]
    for index in data.draw(st.sets(st.integers(0, len(stems) - 1), max_size=2)):
        stem = stems[index]
        stems[index] = one_of(
            *(f"6921143_{stem}", f"{stem} (2)", f"{stem}_redo", f"copy of {stem}", f"old/{stem}"),
            *(stem.upper(), stem.lower(), stem.replace(joint, 2 * joint).replace("//", "/")),
            stem.replace(f"{word}0", word),
        )
    found = people_of(stems)
    if found is not None:
        named = [
            (person, cell[:2]) for person, cell in zip(found, cells, strict=True) if all(person)
        ]
        assert len(named) >= len(stems) - 2
        assert is_same_division(*zip(*named, strict=True))
