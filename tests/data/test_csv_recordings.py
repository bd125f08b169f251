import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortally import InputError
from cortally.base.numbers import read_numbers
from cortally.catalog.sources import CsvLayout
from cortally.mlproject.data.events import read_events
from cortally.mlproject.data.io.csv_recordings import read_csv_recording

CLEAN = """\
timestamps,TP9,AF7,Marker
9.5,-9.277,25.391,0
9.4,68.359,-1000.000,2
9.6,1.500,0.488,2
9.7,3.000,4.000,1
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    layout = CsvLayout(sfreq=4, unit="uV", marker=["Marker", "Marker0"])
    return read_csv_recording(tmp_path / "a.csv", layout, ("TP9", "AF7"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace(",", ";").replace(".", ","), "utf-8-sig"),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        ("Muse, in µV\n\n" + CLEAN.replace("\n9.6", "\n,,,\n9.6") + "\n\n", "cp1252"),
        (CLEAN.replace("TP9,AF7,Marker", "tp9 , Af7,MARKER0"), "utf-8"),
        (CLEAN.replace(",2\n", ",2.0\n").replace(",0\n", ",\n"), "utf-8"),
        (CLEAN.replace(",2\n", ",2.000\n").replace(",", ";").replace(".", ","), "utf-8"),
        (CLEAN.replace("-1000.000", '"-1,000.000"'), "utf-8"),
    ],
)
def test_files_as_people_save_them_read_the_same(tmp_path, text, encoding):
    raw = read(tmp_path, text, encoding)
    expected = [[-9.277, 68.359, 1.5, 3], [25.391, -1000, 0.488, 4]]
    np.testing.assert_allclose(raw.get_data() * 1e6, expected)
    assert [event[:3] for event in read_events(raw)] == [(0.25, 0, "2"), (0.75, 0, "1")]


def test_a_marker_may_have_a_spreadsheet_s_space_between_thousands(tmp_path):
    raw = read(tmp_path, CLEAN.replace("0.488,2", "0.488,2\N{NO-BREAK SPACE}000"))
    assert [event.code for event in read_events(raw)] == ["2", "2000", "1"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.500", "n/a", "line 4, column 'TP9': 'n/a' is not a number"),
        ("0.488", "", "line 4, column 'AF7' is empty"),
        ("0.488", "0,488", "line 4: 5 cells under a header of 4"),
        ("0.488,2", '0.488,"2,000"', "line 4: '2,000' may be a decimal or a number of thousands"),
        ("Marker", "Trigger", "no column 'Marker' or 'Marker0'"),
        ("TP9,AF7", "a,b", "no header row names any of TP9, AF7"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_numbers_survive_either_decimal_mark(values):
    assert read_numbers([repr(v) for v in values], ",", str) == values
    assert read_numbers([repr(v).replace(".", ",") for v in values], ";", str) == values


@pytest.mark.parametrize(("cells", "separator"), [(["1,234"], "\t"), (["1.234", "987"], ";")])
def test_a_mark_that_may_group_thousands_is_not_guessed(cells, separator):
    with pytest.raises(InputError, match="may be a decimal or a number of thousands"):
        read_numbers(cells, separator, str)
