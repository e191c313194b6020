import numpy as np
import pytest

from phoasr.core import audio
from phoasr.core.metrics import n_wer
from phoasr.core.rows import new_row
from phoasr.processors import Transcribe
from support.speech import TINY, common_voice_rows, ljspeech_row, run_on_texts


@pytest.mark.parametrize("rule", ["agreement", "confidence"])
def test_a_clip_without_text_gets_a_label_and_one_with_text_is_left(speech, rule):
    clip = ljspeech_row(speech, "LJ001-0002")
    labelled, given = run_on_texts(Transcribe(model=TINY, rule=rule), clip, None, "as it came")
    assert (labelled["rejected"], labelled["text_origin"]) == (None, "model")
    assert n_wer([clip["text"]], [labelled["text"]], "en") == 0
    assert (given["text"], given["text_origin"], given["label_wer"]) == ("as it came", "source", None)


def test_a_label_that_the_models_dispute_is_not_the_rows_text(speech):
    (row,) = run_on_texts(Transcribe(model=TINY, rule="agreement"), common_voice_rows(speech, "vi", 2)[1], None)
    assert row["rejected"].startswith("transcribe: the models disagree")
    assert row["text"] is None
    assert row["raw_text"]


@pytest.mark.parametrize("level", [0, 0.05])
def test_two_whispers_that_agree_on_silence_or_noise_give_no_label(level):
    noise = audio.encode_flac(np.random.default_rng(0).normal(0, level, 80_000))
    step = Transcribe(model=TINY, second_model=TINY, rule="agreement", short_window=False)
    (row,) = step.run([new_row(audio=noise, language="vi")])
    assert row["rejected"] in ("transcribe: invented words", "transcribe: no words heard")
    assert row["text"] is None
