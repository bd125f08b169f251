import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cortally import InputError
from cortally.base.text import decode

pytestmark = pytest.mark.quick

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"))


@given(TEXTS)
@example('{"ÉÉG":[1,2,3],"b":{"c":"β"}}')
@example("# coding: cp1252\nname: Müller\n")
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode(), "Mine") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_tells_the_encoding(encoding):
    assert decode("\ufeffΔ,脑电\r\n1,2\r".encode(encoding), "Mine") == "Δ,脑电\n1,2\n"


@pytest.mark.parametrize("n_lines", [0, 3_000_000])
def test_windows_1252_is_read_however_late_it_shows(n_lines):
    text = "a,1\n" * n_lines + "Müller,0.8 ± 0.1 – 5 €\n"
    assert decode(text.encode("cp1252"), "Mine") == text


@pytest.mark.parametrize("content", [b"\x81\x8d", b"a\0b", "a,1\n".encode("utf-16-le")])
def test_other_content_is_refused(content):
    with pytest.raises(InputError, match=r"Mine is not a text file\. Save it as UTF-8"):
        decode(content, "Mine")
