import pytest

from phoasr.core.errors import PhoasrError
from phoasr.core.text import Lexicon, expand_words, normalize


@pytest.mark.parametrize(
    "content",
    [
        "TT\ttrung tâm\ttê tê\nsg\tSài Gòn\n".encode(),
        "\ufeffTT,trung tâm,tê tê\r\n\r\nsg,Sài Gòn,\r\n".encode(),
        'Bảng của tôi;;\nWritten;Reading;Other\nTT; trung tâm; tê tê\n;;\nsg;"Sài Gòn"'.encode("utf-16"),
        "Bảng của tôi\n\n# so, notes\nTT = trung tâm\nTT = tê tê\nsg = Sài Gòn".encode(),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content)
    lexicon = Lexicon.load(tmp_path / "table.csv")
    assert normalize("TT ở SG.", lexicon=lexicon) == "trung tâm ở Sài Gòn."
    assert expand_words("TT", lexicon=lexicon)[0].readings == ("trung tâm", "tê tê")


def test_readings_hold_inside_words_and_leave_no_digit():
    lexicon = Lexicon({"Ng.": "Nguyễn", "KX": "khu 5", "AN": "an ninh"})
    assert normalize("Ng. An ở KX-12, AN", lexicon=lexicon) == "Nguyễn An ở khu năm mười hai, an ninh"


@pytest.mark.parametrize(
    ("content", "message"),
    [("TT,trung tâm\nSG\n", "Line 2"), ("Bộ GD,bộ giáo dục\nTT,trung tâm", "Line 1"), ("\n", "no readings")],
)
def test_a_bad_table_is_refused(tmp_path, content, message):
    (tmp_path / "table.csv").write_text(content, encoding="utf-8")
    with pytest.raises(PhoasrError, match=message):
        Lexicon.load(tmp_path / "table.csv")
