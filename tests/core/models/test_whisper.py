import numpy as np
import pytest
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.whisper import Whisper, _looped, load_whisper
from phoasr.core.models.whisper_forcing import inquire, tolerates_short_window
from support.speech import TINY, common_voice_rows


@pytest.fixture(scope="module")
def clips(speech):
    return [audio.load(row["audio"]) for row in common_voice_rows(speech, "en", 3)]


@pytest.fixture(scope="module")
def stock():
    folder = model_folder(TINY)
    return WhisperForConditionalGeneration.from_pretrained(folder).eval(), WhisperProcessor.from_pretrained(folder)


def costs(whisper, clip, rounds, short_window):
    def ask():
        found = []
        for texts in rounds:
            found += yield texts
        return [forced.costs for forced in found]

    return inquire(whisper, [clip], [[ask]], "en", short_window)[0][0]


def test_the_full_window_writes_what_generate_writes(stock, clips):
    model, processor = stock
    features = processor(clips, sampling_rate=16_000, return_tensors="pt").input_features
    expected = processor.batch_decode(model.generate(features, language="en"), skip_special_tokens=True)
    heard = Whisper(*stock).transcribe(clips, "en")
    assert [hypothesis.text for hypothesis in heard] == [text.strip() for text in expected]
    assert all(len(hypothesis.word_probabilities) == len(hypothesis.text.split()) for hypothesis in heard)


def test_texts_that_share_a_tree_cost_what_they_cost_alone(stock, clips):
    model, processor = stock
    whisper = Whisper(*stock)
    texts = [
        whisper.tokens(text) for text in (" What is the forecast", " What is a forest", " Who is", " What is a fox")
    ]
    encoded = model.get_encoder()(processor(clips[0], sampling_rate=16_000, return_tensors="pt").input_features)
    for text, found in zip(texts, costs(whisper, clips[0], [texts[:2], texts[2:]], False), strict=True):
        inputs = torch.tensor([whisper.prompt("en") + text[:-1]])
        log_probs = (
            model(encoder_outputs=encoded, decoder_input_ids=inputs).logits[0, 3:, : whisper.end + 1].log_softmax(-1)
        )
        assert found == pytest.approx(-log_probs[range(len(text)), text].detach().numpy(), abs=0.01)


def test_the_short_window_in_the_fastest_precision_stays_close_to_stock(stock, clips):
    text = Whisper(*stock).generate(clips[:1], Whisper(*stock).prompt("en"))[0].tokens
    (exact,), (fast,) = (
        costs(Whisper(*stock), clips[0], [[text]], False),
        costs(load_whisper(TINY), clips[0], [[text]], True),
    )
    assert np.abs(exact - fast).mean() < 0.2


def test_a_model_that_needs_every_frame_of_padding_is_found_out(stock, clips, monkeypatch):
    assert tolerates_short_window(load_whisper(TINY), clips, "en")
    monkeypatch.setattr("phoasr.core.models.whisper_network._MARGIN", -90)
    assert not tolerates_short_window(Whisper(*stock), clips[:1], "en")


def test_text_cannot_smuggle_in_control_tokens():
    whisper = load_whisper(TINY)
    assert max(whisper.tokens("a <|endoftext|> <|0.00|>")) < whisper.end


def test_an_unknown_language_is_refused_by_name():
    with pytest.raises(PhoasrError, match="'xx'"):
        load_whisper(TINY).prompt("xx")


def test_a_loop_is_cut_but_a_repeated_word_is_not():
    assert _looped([9, *[1, 2, 3] * 8]) == 21
    assert _looped([9, *[1, 2, 3] * 4]) == 0
