"""The Vietnamese normaliser against sea-g2p: readings right, and sentences a second. `--errors` lists the misses."""

import json
import re
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import DATA, run_peer, show
from phoasr.core.text import normalize, plain_words
from phoasr.core.text.choices import default_reading
from phoasr.core.text.vi.numbers import digit_by_digit, in_full

# Differences of house style, which count as right for both systems. Each pattern is rewritten on both sides.
HOUSE_STYLE = {
    "ngàn": "nghìn",
    "tỉ": "tỷ",
    "lẻ": "linh",
    "tư": "bốn",
    "mốt": "một",
    "không trăm|mùng|mồng": "",
    "(?<=tỷ )linh|(?<=triệu )linh": "",
    "hẹc": "héc",
    "xen ti": "xăng ti",
    "terabyte": "tê ra bai",
    "gigabyte": "gi ga bai",
    "megabyte": "mê ga bai",
    "kilobyte": "ki lô bai",
    "pound": "bảng",
    "việt nam đồng": "đồng",
    "(?<=phẩy )(hai|ba|bốn|năm|sáu|bảy|tám|chín) lăm": r"\1 mươi lăm",
    "rupee": "ru pi",
    "euro": "ơ rô",
    "u s d|đô la mỹ": "đô la",
    "yên nhật": "yên",
    "bảng anh": "bảng",
    "mic rô|mi crô": "mi cờ rô",
}
LETTERS = """
    a ây; b bê bi; c xê xi; d đê dê đi; đ đê; e i; f ép; g gờ giê gi; h hát ếch; i ai; j gi giây; k ca cây;
    l lờ eo; m mờ em; n nờ en; o ô âu; p pê phê pi; q quy qui kiu; r rờ a; s ét sờ; t tê ti; u diu;
    v vê vi; w vê_kép đắp_liu; x ích
"""
NAMES = {names[0]: "|".join(names).replace("_", " ") for names in map(str.split, LETTERS.split(";"))}
SIGNS = {"/": "(?:trên|một|mỗi)", "~": "(?:năm|trên|xuyệt|gạch chéo|gạch ngang|gạch|chấm|của|)"}
# What NeMo's readings do in their own way: the same value, in words that are as right.
NEMO_STYLE = {
    "(đồng|đô la|ơ rô) trên": r"\1 một",
    "thứ một$": "thứ nhất",
    "mét x": "mét nhân",
    "(?<=phẩy )một bốn": "mười bốn",
    "(?<=phẩy )chín năm": "chín mươi lăm",
    "phẩy năm không(?= đồng)": "phẩy năm mươi",
}


def in_house_style(text: str, extra: dict[str, str] | None = None) -> str:
    text = " ".join(plain_words(re.sub("</?en>", " ", text), "vi"))
    for pattern, replacement in (HOUSE_STYLE | (extra or {})).items():
        text = " ".join(re.sub(rf"\b(?:{pattern})\b", replacement, text).split())
    return text


def letters(sequence: str) -> str:
    return "".join(f"(?:{NAMES.get(letter, letter)})" for letter in sequence.lower())


def accepts(label: str, spoken: str) -> bool:
    """Whether a reading is one that a label of normalizer_cases.tsv allows."""

    def as_regex(found: re.Match[str]) -> str:
        token = found[0]
        if token in "{}":
            return "(?:" if token == "{" else ")"
        if token[0] == "@":
            return letters(token[1:])
        if token[0] == "#" or token.isdecimal():
            token = digit_by_digit(token) if token[0] == "#" else default_reading(in_full(int(token)))
        return SIGNS.get(token) or in_house_style(token)

    pattern = re.sub(r"[{}/~]|[@#]\w+|\d+|[^\W\d]+(?: [^\W\d]+)*", as_regex, label)
    return bool(re.fullmatch(pattern.replace(" ", ""), in_house_style(spoken).replace(" ", "")))


def agrees_with_nemo(reference: str, spoken: str) -> bool:
    zone = re.search(r" ([A-Z]{3})$", reference)  # NeMo leaves the letters of a time zone as they are
    expected = in_house_style(reference[: zone.start()] if zone else reference, NEMO_STYLE)
    pattern = (expected + (letters(zone[1]) if zone else "")).replace("độ c", "độ(?:c|xê)")
    pattern = pattern.replace("độ k", "độ(?:k|ca)").replace("độ f", "độ(?:f|ép)")
    return bool(re.fullmatch(pattern.replace(" ", ""), in_house_style(spoken, NEMO_STYLE).replace(" ", "")))


def peer(lines: list[str]) -> tuple[list[str], float]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.txt").write_text("\n".join(lines), encoding="utf-8")
        run_peer("sea_g2p_normalize.py", Path(folder, "in.txt"), Path(folder, "out.json"))
        result = json.loads(Path(folder, "out.json").read_text())
    return result["spoken"], result["seconds"]


def errors(name: str, written: list[str], spoken: list[str], right: list[bool]) -> int:
    if "--errors" in sys.argv:
        for text, reading, is_right in zip(written, spoken, right, strict=True):
            if not is_right:
                print(f"  {name}: {text} -> {reading}")
    return right.count(False)


def speed() -> None:
    """First, while no word is cached. Each sentence is read once."""
    files = sorted((DATA / "text").glob("news-*.txt"))
    news = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    start = time.process_time()
    for line in news:
        normalize(line)
    ours, theirs = time.process_time() - start, peer(news)[1]
    show(f"normalize, {len(news)} news sentences", len(news) / ours, "a second")
    show("sea-g2p, the same", len(news) / theirs, "a second")
    show("normalize against sea-g2p", theirs / ours, "x", at_least=2)


def nemo() -> None:
    rows = [*map(json.loads, (DATA / "text" / "readings-nemo.jsonl").read_text(encoding="utf-8").splitlines())]
    written = [row["written"] for row in rows]
    for name, spoken in (("phoasr", [*map(normalize, written)]), ("sea-g2p", peer(written)[0])):
        right = [
            any(agrees_with_nemo(way, said) for way in row["spoken"]) for row, said in zip(rows, spoken, strict=True)
        ]
        share = 100 * (1 - errors(name, written, spoken, right) / len(rows))
        show(f"{name}: right of NeMo's {len(rows)} readings", share, "%", at_least=90 if name == "phoasr" else None)


def news_cases() -> None:
    lines = Path(__file__).with_name("normalizer_cases.tsv").read_text(encoding="utf-8").splitlines()
    cases = [line.split("\t") for line in lines if not line.startswith("#")]
    written = [text for _, text, _ in cases]
    wrong = {}
    for name, spoken in (("phoasr", [*map(normalize, written)]), ("sea-g2p", peer(written)[0])):
        right = [accepts(label, said) for (_, _, label), said in zip(cases, spoken, strict=True)]
        wrong[name] = errors(name, written, spoken, right)
        show(f"{name}: wrong of {len(cases)} model-labelled cases", wrong[name])
    show("phoasr's errors as a share of sea-g2p's", wrong["phoasr"] / wrong["sea-g2p"], at_most=0.5)


def main() -> None:
    speed()
    nemo()
    news_cases()


if __name__ == "__main__":
    main()
