import pytest

from phoasr.core.text import comparable_pair
from phoasr.core.text.pairing import pair_numbers


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("đi 5km nữa", "đi năm cây số nữa"),
        ("sinh năm 1975 ở Huế", "sinh năm bảy lăm ở Huế"),
        ("23 người", "hai ba người"),
        ("1/2/2020", "mùng một tháng hai năm hai ngàn hai mươi"),
        ("giá 50.000đ/kg", "giá năm chục ngàn đồng mỗi ký"),
        ("công nghệ AI", "công nghệ ây ai"),
    ],
)
def test_any_right_reading_agrees(written, spoken):
    for pair in (comparable_pair(written, spoken, "vi"), comparable_pair(spoken, written, "vi")):
        assert pair[0] == pair[1]


def test_a_wrong_digit_is_one_wrong_word():
    first, second = comparable_pair("năm 1975", "năm một nghìn tám trăm bảy mươi lăm", "vi")
    assert [pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]] == [("chín", "tám")]


def test_only_words_with_digits_take_a_rewriting():
    paired = pair_numbers("Giá 25.000 đồng, mua (3).", "giá hai lăm ngàn đồng mua ba", "vi")
    assert paired == {1: "hai lăm ngàn", 4: "(ba)."}


@pytest.mark.parametrize("spoken", ["giá đồng", "giá 25 nghìn đồng", "giá hai lăm ngàn đô", ""])
def test_an_unclear_rewriting_pairs_nothing(spoken):
    assert pair_numbers("giá 25.000 đồng", spoken, "vi") is None
