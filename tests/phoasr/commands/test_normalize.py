import json
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "phoasr", "normalize"]


def normalize(text, *options):
    return subprocess.run([*COMMAND, *options], input=text, capture_output=True, check=False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_one_line_out_for_each_line_in(encoding):
    result = normalize("5 kg\r\n\r\nFacebook".encode(encoding), "--transliterate")
    assert result.stdout.decode() == "năm ki lô gam\n\nphây búc\n"


def test_a_line_is_answered_before_the_input_ends(tmp_path):
    (tmp_path / "own.csv").write_text("KX,khu xanh", encoding="utf-8")
    options = ["--json", "--readings", tmp_path / "own.csv"]
    with subprocess.Popen([*COMMAND, *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"KX 4\n")
        process.stdin.flush()
        answer = json.loads(process.stdout.readline())
    assert answer["spoken"] == "khu xanh bốn"
    assert answer["words"][1] == {"written": "4", "readings": ["bốn"]}


def test_another_encoding_is_refused_in_plain_words():
    result = normalize("giá 5".encode("latin-1"))
    assert result.returncode == 1
    assert "Convert it to UTF-8" in result.stderr.decode()
