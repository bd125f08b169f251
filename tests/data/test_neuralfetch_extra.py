import sys


def test_without_neuralfetch_the_error_says_how_to_get_it(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "neuralfetch", None)
    newer = ["Python 3.12 or later"] if sys.version_info < (3, 12) else []

    printed = lab.cortally("train -m ridge --task eeg/emotion --data recordings")

    printed.refused("cortally[neuralfetch]", *newer)
    assert not (lab.folder / "recordings").exists()
