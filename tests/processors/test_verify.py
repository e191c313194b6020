import pytest

from phoasr.core.judging.calibration import SHIPPED_LIMIT
from phoasr.processors import Corpus, Verify
from support.speech import TINY, common_voice_rows, ljspeech_row, run_on_texts

RIGHT = "produced the block books, which were the immediate predecessors of the true printed book,"


@pytest.fixture(scope="module")
def clip(speech):
    return ljspeech_row(speech, "LJ001-0004")


@pytest.mark.parametrize(
    ("text", "suspect"),
    [
        (RIGHT.replace("immediate", "yellow"), "yellow"),
        (RIGHT.replace("immediate ", ""), "predecessors"),
        (RIGHT.replace("true", "true garden"), "garden"),
        (RIGHT.removesuffix(" printed book,"), "true"),
    ],
)
def test_one_wrong_word_is_caught_and_named(clip, text, suspect):
    right, wrong = run_on_texts(Verify(model=TINY), clip, RIGHT, text)
    assert (right["rejected"], right["suspect_words"]) == (None, [])
    assert wrong["rejected"].startswith("verify: transcript does not match")
    assert suspect in wrong["rejected"]
    assert text.split().index(suspect) in wrong["suspect_words"]


def test_the_score_ignores_case_marks_tone_placement_and_digits(speech):
    (row,) = common_voice_rows(speech, "vi", 1)
    texts = [
        "Hòa mua 25 quả, giá 3,5%.",
        "HOÀ MUA HAI MƯƠI LĂM QUẢ GIÁ BA PHẨY NĂM PHẦN TRĂM",
        "hoà mua 25 quả giá 3,5%",
    ]
    assert len({row["verify_score"] for row in run_on_texts(Verify(model=TINY), row, *texts)}) == 1


def test_a_score_does_not_depend_on_the_batch(speech, clip):
    (alone,) = Verify(model=TINY).run([dict(clip)])
    *_, among = Verify(model=TINY).run([*common_voice_rows(speech, "en", 5), dict(clip)])
    assert among["verify_score"] == pytest.approx(alone["verify_score"], abs=0.3)


def test_a_test_row_is_scored_but_kept(clip):
    (kept,) = run_on_texts(Verify(model=TINY), clip, "nothing of the kind", split="test")
    (dropped,) = run_on_texts(Verify(model=TINY, keep_test=False), clip, "nothing of the kind", split="test")
    assert kept["rejected"] is None
    assert kept["verify_score"] > kept["verify_limit"]
    assert dropped["rejected"]


def test_more_text_than_the_model_takes_is_set_aside_not_cut(clip):
    (row,) = run_on_texts(Verify(model=TINY), clip, "book " * 500)
    assert row["rejected"] == "verify: too much text for the model"


def test_the_papers_rule_keeps_the_hypothesis_and_wer(speech):
    clip = ljspeech_row(speech, "LJ001-0002")
    step = Verify(model=TINY, judge="wer", short_window=False)
    right, wrong = run_on_texts(step, clip, "IN BEING COMPARATIVELY MODERN", "in being comparatively old")
    assert (right["wer"], right["rejected"]) == (0, None)
    assert (wrong["wer"], wrong["rejected"]) == (0.25, "verify: transcript does not match (WER 25%)")
    assert "modern" in wrong["hypothesis"]


def test_a_small_source_gets_the_shipped_limit_and_says_so(clip):
    step = Verify(model=TINY, short_window=False).fit(Corpus.of([clip]))
    assert "Too small to calibrate" in step.notes()[0]
    assert step.run([dict(clip)])[0]["verify_limit"] == SHIPPED_LIMIT


def test_calibration_holds_its_shares_though_a_quarter_of_the_source_is_wrong(speech):
    rows = common_voice_rows(speech, "en", 52)
    for row, other in zip(rows[:13], rows[13:26], strict=True):
        row["text"] = other["text"]
    step = Verify(model=TINY).fit(Corpus.of(rows))
    assert step.window_is_short
    decoys = step.fitted["calibration"]["decoys"]
    assert set(decoys) == {"replaced", "dropped", "added", "cut"}
    assert sum(count["passed"] for count in decoys.values()) <= 0.03 * sum(count["of"] for count in decoys.values())
    kept = [row["rejected"] is None for row in step.run(rows)]
    assert not any(kept[:13])
    assert sum(kept) >= 20


def test_a_row_in_an_unknown_language_is_set_aside_and_the_others_go_on(clip):
    unknown, known = Verify(model=TINY).run([clip | {"language": "und"}, dict(clip)])
    assert (unknown["rejected"], known["rejected"]) == ("verify: a language that the model does not know (und)", None)
