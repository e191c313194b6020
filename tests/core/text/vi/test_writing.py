import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.text import comparable_words, normalize, write_numbers


@pytest.mark.parametrize(
    ("words", "digits"),
    [
        ("Hai mươi lăm ngàn đồng, nhé.", "25.000 đồng, nhé."),
        ("ngày hai tháng chín năm một nghìn chín trăm bốn mươi lăm", "ngày 2 tháng 9 năm 1945"),
        ("ngày năm tháng năm năm hai nghìn", "ngày 5 tháng 5 năm 2000"),
        ("tháng tư năm một chín bảy lăm", "tháng 4 năm 1975"),
        ("NĂM HAI NGÀN LẺ NĂM", "NĂM 2005"),
        ("năm chín trăm sáu mươi tám", "năm 968"),
        ("tăng năm phần trăm năm hai nghìn mười", "tăng 5% năm 2010"),
        ("một phẩy năm triệu đồng", "1,5 triệu đồng"),
        ("ba nghìn tỷ", "3.000 tỷ"),
        ("lúc tám giờ ba mươi phút", "lúc 8 giờ 30 phút"),
        ("dài ba mét", "dài 3 mét"),
        ("hai mươi năm sau", "20 năm sau"),
        ("năm mươi nghìn một ký", "50.000 một ký"),
        ("có hai mươi không?", "có 20 không?"),
        ("gọi không chín một hai ba bốn năm sáu bảy tám", "gọi 0912345678"),
    ],
)
def test_numbers_get_digits(words, digits):
    assert write_numbers(words, "vi") == digits


@pytest.mark.parametrize(
    "text",
    """một người; năm nay; năm năm; hai ba ngày; thứ hai; ba mẹ; không; muôn vàn; không một ai; ba mươi sáu kế;
    một nghìn lẻ một đêm; năm sáu mươi người; hai ba trăm nghìn; hai trăm rưỡi; một triệu hai; vài ba chục;
    hai mươi mấy; ba chìm bảy nổi chín lênh đênh; mười hai bến nước; từ hai đến ba trăm; một triệu chứng;
    năm triệu phú; một tháng hai lần; hai mươi tư vấn viên; ông Mười Một; năm hai nghìn đồng; hai đồng chí; ba tấn công;
    ngày một ngày hai; trăm năm; tháng mười một chiếc lá; ba mươi Tết;
    năm tháng trôi; một phút; năm tuổi; vịnh ba tư""".replace("\n   ", "").split("; "),
)
def test_words_stay(text):
    assert write_numbers(text, "vi") == text


@given(st.integers(11, 999_999))
def test_an_amount_comes_back(value):
    written = f"có {value:,} con".replace(",", ".")
    assert write_numbers(normalize(written), "vi") == written


@given(
    st.lists(
        st.sampled_from(
            [
                "một",
                "hai",
                "năm",
                "tư",
                "lăm",
                "mười",
                "mươi",
                "trăm",
                "ngàn",
                "triệu",
                "lẻ",
                "không",
                "phẩy",
                "tháng",
                "ngày",
                "mét",
            ]
        )
    )
)
def test_the_result_reads_back_as_the_same_words(words):
    text = " ".join(words)
    assert comparable_words(write_numbers(text, "vi"), "vi") == comparable_words(text, "vi")


def test_other_languages_keep_their_words():
    assert write_numbers("twenty five", "en") == "twenty five"
