from pathlib import Path

import pytest

from phoasr.core.text import expand_words, normalize

LINES = Path(__file__).with_name("readings.tsv").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize(("written", "spoken"), [line.split("\t") for line in LINES if not line.startswith("#")])
def test_reading(written, spoken):
    assert normalize(written) == spoken


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("giá 25.000 đồng", ["giá", "hai mươi lăm nghìn", "đồng"]),
        ("1 250 000", ["một triệu", "hai trăm năm mươi nghìn", ""]),
        ("$5 triệu.", ["năm", "triệu đô la."]),
        ("30/4 - 1/5", ["ba mươi tháng tư", "đến", "một tháng năm"]),
        ("1900 1234", ["một chín không không", "một hai ba bốn"]),
    ],
)
def test_each_written_word_keeps_its_own_spoken_words(text, parts):
    assert [word.readings[0] for word in expand_words(text)] == parts


def test_a_silent_dash_may_be_said():
    assert expand_words("thắng 2 - 1")[2].readings == ("", "đến")
