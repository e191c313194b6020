import numpy as np

from phoasr.core.models.aligners import Span
from phoasr.transcription import render
from phoasr.transcription.jobs import Job, _Clip, _halves
from phoasr.transcription.speech_model import Heard, words_of


def transcription(*texts):
    """Each text is a clip, ten seconds after the one before."""
    job = Job("talk", "talk.wav", "vi", word_times=True, seconds=10.0 * len(texts))
    for index, text in enumerate(texts):
        spans = [Span(at, at + 0.5, 1.0) for at in range(len(words_of(text)))]
        job.parts.append((10.0 * index, 10.0 * index + 9, Heard(text, spans)))
    return job.transcription()


def test_a_speaker_change_starts_a_turn_and_is_no_word():
    result = transcription("<sc> Chào anh.<sc>Chào em.", "Khỏe không? <sc>", "<sc> Khỏe. <sc>")
    assert result["text"] == "Chào anh. <sc> Chào em. Khỏe không? <sc> Khỏe."
    assert [word["start"] for word in result["words"]] == [0, 1, 2, 3, 10, 11, 20]
    assert render(result, "txt") == "- Chào anh.\n- Chào em.\nKhỏe không?\n- Khỏe.\n"
    assert "00:00:02,000 --> 00:00:03,500\n- Chào em.\n" in render(result, "srt")


def test_a_clip_that_looped_is_halved_in_its_pause():
    samples = np.random.default_rng(0).normal(0, 0.1, 12 * 16_000).astype(np.float32)
    samples[7 * 16_000 : round(7.3 * 16_000)] = 0
    first, second = _halves(_Clip(Job("talk", "talk.wav", "vi", word_times=False), 100.0, samples, cut=True))
    assert 107 < second.start < 107.3
    assert len(first.samples) == round((second.start - 100) * 16_000)
    np.testing.assert_array_equal(np.concatenate([first.samples, second.samples]), samples)
