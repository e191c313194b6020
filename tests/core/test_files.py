import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core import files
from phoasr.core.errors import BadRow

LINE = st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff"), min_size=1)


@given(
    st.lists(LINE, min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_unicode_encoding_and_line_ending_reads_the_same(lines, encoding, ending):
    saved = ending.join(lines).encode(encoding)
    assert list(files.read_lines(saved)) == lines
    assert files.read_text(saved) == "\n".join(lines)


def test_a_code_page_is_not_guessed():
    saved = "đi đâu".encode("cp1258")
    with pytest.raises(BadRow, match="save it as UTF-8"):
        files.read_text(saved)
    assert files.read_text(saved, "cp1258") == "đi đâu"


def test_json_lines_name_the_bad_line(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('# made by hand\n{"a": 1},\n\n' + "[" * 100_000)
    records = files.read_jsonl(path)
    assert next(records) == {"a": 1}
    with pytest.raises(BadRow, match=r"line 4 of a\.jsonl"):
        next(records)


def test_limits_are_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE", 5)
    monkeypatch.setattr(files, "MAX_TEXT", 5)
    assert list(files.read_lines(b"12345\n12345")) == ["12345", "12345"]
    with pytest.raises(BadRow, match=r"line too long \(line 2"):
        list(files.read_lines(b"12345\n123456"))
    with pytest.raises(BadRow, match="file too large"):
        files.read_text(b"123456")


def test_a_missing_file_is_named_without_its_folder(tmp_path):
    with pytest.raises(BadRow, match=r"unreadable file \(a\.txt: No such file"):
        files.read_text(tmp_path / "a.txt")
