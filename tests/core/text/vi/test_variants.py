import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.text import comparable_words, expand_words, normalize


@pytest.mark.parametrize(
    ("written", "ways"),
    [
        ("1005", ["một nghìn không trăm linh năm", "một ngàn không trăm lẻ năm", "một nghìn lẻ năm"]),
        ("25", ["hai mươi lăm", "hai lăm"]),
        ("21", ["hai mươi mốt", "hai mươi một", "hai mốt"]),
        ("104", ["một trăm linh bốn", "một trăm lẻ tư"]),
        ("2024", ["hai nghìn không trăm hai mươi tư", "hai ngàn hai mươi bốn", "hai không hai tư"]),
        ("1998", ["một nghìn chín trăm chín mươi tám", "một nghìn chín trăm chín tám", "một chín chín tám"]),
        ("2.500.000", ["hai triệu năm trăm nghìn", "hai triệu rưỡi"]),
        ("3,14", ["ba phẩy mười bốn", "ba phẩy một bốn"]),
        ("8:30", ["tám giờ ba mươi phút", "tám giờ ba mươi", "tám giờ rưỡi"]),
    ],
)
def test_readings_are_listed_and_compare_equal(written, ways):
    [word] = expand_words(written)
    assert word.readings[0] == ways[0]
    assert set(ways) <= set(word.readings)
    assert all(comparable_words(way, "vi") == comparable_words(written, "vi") for way in ways)


def test_a_year_has_its_short_form():
    assert "bảy lăm" in expand_words("năm 1975")[1].readings


@pytest.mark.parametrize(
    ("written", "wrong"),
    [
        ("25", "hai mươi năm"),
        ("15", "mười năm"),
        ("105", "một trăm năm"),
        ("2005", "hai nghìn năm"),
        ("bốn vấn", "tư vấn"),
    ],
)
def test_real_errors_show(written, wrong):
    assert comparable_words(written, "vi") != comparable_words(wrong, "vi")


@given(st.integers(0, 10**7), st.integers(1, 1100))
def test_different_numbers_never_compare_equal(value, step):
    southern = normalize(str(value)).replace("nghìn", "ngàn").replace("linh", "lẻ").replace("mươi tư", "mươi bốn")
    assert comparable_words(southern, "vi") == comparable_words(str(value), "vi")
    assert comparable_words(southern, "vi") != comparable_words(str(value + step), "vi")
