import json

import pytest

import phoasr
from phoasr import PhoasrError
from phoasr.cli import main

REFERENCES = [
    {"id": "a", "text": "Con mèo đi chợ.", "source": "vivos", "region": "south", "gender": "female"},
    {"id": "b", "text": "Giá 25 đồng", "source": "fosd", "gender": "Female"},
    {"id": "c", "text": "hôm nay trời đẹp quá", "source": "fosd"},
]
HYPOTHESES = [
    {"id": "c", "text": "hôm qua trời đẹp"},
    {"id": "a", "text": "con mèo đi chơi"},
    {"id": "b", "text": "giá hai mươi lăm đồng"},
]


def write(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def spoken(*turns):
    """A row whose words last a second each, from (speaker, text) turns."""
    words = [(speaker, word) for speaker, text in turns for word in text.split()]
    return {
        "text": " <sc> ".join(text for _, text in turns),
        "words": [{"word": w, "start": at, "end": at + 1, "speaker": who} for at, (who, w) in enumerate(words)],
    }


def test_json_has_fractions_nulls_groups_and_the_worst_rows_first(tmp_path, capsys):
    main(["score", write(tmp_path / "ref.jsonl", REFERENCES), write(tmp_path / "hyp.jsonl", HYPOTHESES), "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["n_wer"], result["o_wer"], result["rows"]) == (3 / 14, 8 / 12, 3)
    assert [result[key] for key in ("f1", "miou", "cp_wer", "cp_cer")] == [None] * 4
    assert result["intervals"]["n_wer"][0] <= result["n_wer"] <= result["intervals"]["n_wer"][1]
    assert {name: group["n_wer"] for name, group in result["by_source"].items()} == {"fosd": 0.2, "vivos": 0.25}
    assert (result["by_gender"]["female"]["rows"], list(result["by_region"])) == (2, ["south"])
    assert [row["id"] for row in result["worst"]] == ["c", "a"]


def test_the_text_shows_errors_aligned_and_a_paired_test(tmp_path, capsys):
    references = write(tmp_path / "ref.jsonl", REFERENCES)
    main(["score", references, write(tmp_path / "hyp.jsonl", HYPOTHESES), "--compare", references])
    shown = capsys.readouterr().out
    assert "  ref hôm nay trời đẹp quá\n  hyp hôm qua trời đẹp ***\n          S            D\n" in shown
    assert "+21.43 [" in shown
    assert "source fosd" in shown


def test_missing_unmatched_and_textless_rows_are_reported(tmp_path, capsys):
    references = write(tmp_path / "ref.jsonl", [*REFERENCES, {"id": "d", "text": None}])
    hypotheses = write(tmp_path / "hyp.jsonl", [*HYPOTHESES[1:], {"id": "z\x1b[2J", "text": "thừa"}])
    main(["score", references, hypotheses, "--json"])
    out, err = capsys.readouterr()
    result = json.loads(out)
    assert (result["n_wer"], result["missing"], result["unmatched"]) == (6 / 14, ["c"], ["z\x1b[2J"])
    assert result["set_aside"] == [{"id": "d", "reason": "no text"}]
    assert all(part in err for part in ("1 row (c)", "1 row (z?[2J)", "1 row (d): no text"))


def test_an_empty_hypothesis_file_is_all_deletions():
    assert phoasr.score(REFERENCES, [])["n_wer"] == 1


def test_empty_references_do_not_divide_by_zero():
    result = phoasr.score([{"text": ""}, {"text": "..."}], [{"text": "ừ"}, {"text": None}])
    assert result["n_wer"] == 1
    json.dumps(result, allow_nan=False)


def test_without_ids_rows_match_by_audio_file_or_else_by_order():
    rows = [{"audio": "1.wav", "text": "một"}, {"audio": "2.wav", "text": "hai"}]
    assert phoasr.score(rows, rows[::-1])["n_wer"] == 0
    assert phoasr.score(rows, [{"text": "một"}, {"text": "ba"}])["worst"][0]["id"] == "2"


def test_a_number_and_its_digits_are_the_same_id():
    assert phoasr.score([{"id": 0, "text": "không"}], [{"id": "0", "text": "không"}])["n_wer"] == 0


def test_each_row_is_read_in_its_own_language_unless_one_is_given():
    references = [{"text": "2 cats", "language": "en"}, {"text": "2 con"}]
    hypotheses = [{"text": "two cats"}, {"text": "hai con"}]
    assert phoasr.score(references, hypotheses)["n_wer"] == 0
    assert phoasr.score(references, hypotheses, language="vi")["n_wer"] == 0.25


@pytest.mark.parametrize(
    ("hypotheses", "message"),
    [
        ([{"text": "một"}], "3 references and 1 hypotheses"),
        ([{"id": "x", "text": "một"}] * 3, "No hypothesis has a reference's id"),
        ([*HYPOTHESES, HYPOTHESES[0]], "Several hypotheses have the id 'c'"),
        ([*HYPOTHESES[:2], {"text": "một"}], "Only some of the hypotheses"),
        ([{"id": "a", "prediction": "một"}], "rename one of id, prediction"),
        ([{"id": "a", "text": ["một"]}], "Row 1 .* must be a string"),
        ([{"id": "a", "words": [{"word": "một", "start": "0,5", "end": 1}]}], "'0,5' is not a number"),
        ([{"id": "a", "words": [{"word": "một", "start": 2, "end": 1}]}], "before its start"),
        ([HYPOTHESES[0], "một"], "line 2 of hyp.jsonl"),
    ],
)
def test_rows_that_cannot_be_matched_or_read_name_the_cause(tmp_path, hypotheses, message):
    with pytest.raises(PhoasrError, match=message):
        phoasr.score(REFERENCES, write(tmp_path / "hyp.jsonl", hypotheses))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_scores_the_same(tmp_path, encoding):
    lines = [json.dumps(row, ensure_ascii=False) for row in HYPOTHESES]
    (tmp_path / "hyp.json").write_bytes("\r\n\r\n".join(["", *lines]).encode(encoding))
    assert phoasr.score(REFERENCES, tmp_path / "hyp.json")["n_wer"] == 3 / 14


def test_times_are_scored_on_the_references_that_have_them():
    references = [{"id": "a", **spoken((None, "một hai"))}, {"id": "b", "text": "ba"}]
    late = [{"word": "một", "start": 0, "end": 1}, {"word": "hai", "start": 1.5, "end": 2}]
    hypotheses = [{"id": "a", "words": late}, {"id": "b", **spoken((None, "ba"))}]
    result = phoasr.score(references, hypotheses)
    assert (result["n_wer"], result["f1"], result["miou"]) == (0, 0.5, 0.75)
    assert phoasr.score(references, hypotheses, collar=0.5)["f1"] == 1


def test_speakers_come_from_words():
    reference = spoken(("A", "con mèo đen"), ("B", "đi chợ"), ("A", "về"))
    hypothesis = spoken(("2", "con mèo"), ("1", "đen đi chợ"), ("2", "về"))
    result = phoasr.score([reference], [hypothesis])
    assert (result["n_wer"], result["o_wer"], result["f1"], result["cp_wer"]) == (0, 0, 1, 2 / 6)


def test_speakers_of_rows_are_paired_over_the_whole_recording():
    turns = [("A", "x", "con mèo"), ("B", "y", "đi chợ"), ("A", "y", "về")]
    references = [
        {"id": at, "recording": "talk", "offset": at, "speaker": who, "text": text}
        for at, (who, _, text) in enumerate(turns)
    ]
    hypotheses = [{"id": at, "speaker": who, "text": text} for at, (_, who, text) in enumerate(turns)]
    assert phoasr.score(references[::-1], hypotheses)["cp_wer"] == 2 / 5


def test_without_names_turns_are_paired_with_turns():
    reference = spoken(("A", "con mèo"), ("B", "đi chợ"), ("A", "về"))
    assert phoasr.score([reference], [{"text": "đi chợ <sc> con mèo <sc> về"}])["cp_wer"] == 0
    unmarked = phoasr.score([reference], [{"text": "con mèo đi chợ <sc> về"}])
    assert (unmarked["n_wer"], unmarked["cp_wer"]) == (0, 4 / 5)


def test_seglst_cut_in_other_places_scores_as_in_meeteval(tmp_path):
    meeteval = pytest.importorskip("meeteval")
    sides = {
        "ref.json": [
            ("s", "A", 5, "về nhà"),
            ("s", "A", 0, "con mèo đen"),
            ("s", "B", 3, "đi chợ"),
            ("t", "A", 0, "ừ"),
        ],
        "hyp.json": [
            ("t", "0", 0, "ừ thì"),
            ("s", "1", 0, "con mèo"),
            ("s", "0", 2, "đen đi"),
            ("s", "2", 4, "chợ về nhà"),
        ],
    }
    keys = ("session_id", "speaker", "start_time", "words")
    segments = [[dict(zip(keys, row, strict=True), end_time=row[2] + 1) for row in side] for side in sides.values()]
    for name, rows in zip(sides, segments, strict=True):
        (tmp_path / name).write_text(json.dumps(rows, indent=2))
    result = phoasr.score(*(tmp_path / name for name in sides))
    sessions = meeteval.wer.cp_word_error_rate_multifile(*map(meeteval.io.SegLST, segments))
    assert result["cp_wer"] == meeteval.wer.combine_error_rates(sessions).error_rate
    assert (result["n_wer"], result["rows"]) == (1 / 8, 2)
