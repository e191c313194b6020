from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer, GenerationConfig, WhisperTimeStampLogitsProcessor

from phoasr.core.errors import BadRow
from phoasr.core.models.checkpoints import model_folder
from phoasr.training.settings import WhisperSettings
from phoasr.training.whisper_labels import FRAME_SAMPLES, WINDOW_FRAMES, Labeller

START = "<|startoftranscript|><|vi|><|transcribe|>"


@pytest.fixture(scope="module")
def tiny():
    folder = model_folder("openai/whisper-tiny")
    return AutoTokenizer.from_pretrained(folder), GenerationConfig.from_pretrained(folder)


def labeller(tiny, marks_changes=False, **settings):
    return Labeller(*tiny, 448, WhisperSettings(model="", dataset="", out="", **settings), marks_changes)


def clip(labels, seconds, text, times=(), language="vi", level=1.0, speaker=None):
    row = {"text": text, "speaker": speaker, "words": [{"start": start, "end": end} for start, end in times]}
    return labels.clip(row, np.full(round(seconds * 16_000), level, np.float32), language)


def shown(tiny, window):
    return tiny[0].backend_tokenizer.decode(window.tokens, skip_special_tokens=False)


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ((0, 0), f"{START}<|notimestamps|> Xin chào. Giá 25"),
        ((0, 1), f"{START}<|1.00|> Xin chào.<|1.90|><|2.12|> Giá 25<|2.92|>"),
        (
            (1, 0),
            f"<|startofprev|> [word times]{START}<|1.20|> Xin<|1.50|><|1.50|> chào.<|1.90|>"
            "<|2.12|> Giá<|2.32|><|2.42|> 25<|2.92|>",
        ),
    ],
)
def test_packed_clips_have_their_times_shifted_and_rounded(tiny, shares, expected):
    labels = labeller(tiny, timestamp_share=shares[0], segment_share=shares[1])
    first = clip(labels, 2.01, "Xin chào.", [(1.204, 1.5), (1.5, 1.897)])
    second = clip(labels, 1, "Giá 25", [(0.1, 0.3), (0.4, 0.9)], level=2.0)
    (window,) = labels.windows([first, second], np.random.default_rng(1))
    assert shown(tiny, window) == expected + "<|endoftext|>"
    assert np.flatnonzero(window.samples == 2)[0] == 2.02 * 16_000


def test_time_tokens_come_from_the_tokenizer(tiny):
    """large-v3 has one more language, so its time tokens start one later."""
    tokenizer, generation = tiny
    later = SimpleNamespace(
        backend_tokenizer=tokenizer.backend_tokenizer,
        get_prompt_ids=tokenizer.get_prompt_ids,
        convert_tokens_to_ids=lambda names: [50365, 50362, 50257],
    )
    labels = labeller((later, generation), timestamp_share=0, segment_share=1)
    (window,) = labels.windows([clip(labels, 1, "Xin")], np.random.default_rng(0))
    assert [token for token in window.tokens if token > 50363] == [50365, 50365 + 50]


def test_labels_that_cannot_be_learnt_are_refused(tiny):
    labels = labeller(tiny)
    labels.check("a " * 443, "vi")
    for text, language, reason in [
        ("a " * 444, "vi", "too many tokens"),
        ("a <|en|> b", "vi", "special tokens"),
        ("a <|1.00|>", "vi", "special tokens"),
        ("a", "xx", "language"),
    ]:
        with pytest.raises(BadRow, match=reason):
            labels.check(text, language)


def test_word_times_are_drawn_anew_for_the_set_share(tiny):
    labels = labeller(tiny, timestamp_share=0.25)
    clips = [clip(labels, 4, "Xin chào", [(1, 2), (2, 3)]) for _ in range(32)]

    def timed_clips(seed):
        texts = (shown(tiny, window) for window in labels.windows(clips, np.random.default_rng(seed)))
        return sum(text.count("chào") for text in texts if "[word times]" in text)

    counts = [timed_clips(seed) for seed in range(100)]
    assert np.mean(counts) / 32 == pytest.approx(0.25, abs=0.05)
    assert len(set(counts)) > 3


def test_a_segment_that_the_window_cuts_has_only_its_start(tiny):
    labels = labeller(tiny, timestamp_share=0, segment_share=1)
    clips = [clip(labels, 14, word, [(0.5, 13)], level=level) for level, word in enumerate(["một", "hai", "ba"])]
    window = labels.windows(clips, np.random.default_rng(1))[0]
    assert shown(tiny, window).endswith(" hai<|27.00|><|28.20|><|endoftext|>")
    assert window.samples[-1] == 2


def test_earlier_text_comes_with_its_times_as_long_form_decoders_pass_it(tiny):
    labels = labeller(tiny, timestamp_share=0, segment_share=1)
    clips = [clip(labels, 20, word, [(2, 19)]) for word in ("một", "hai")]
    texts = {shown(tiny, labels.windows(clips, np.random.default_rng(seed))[0]) for seed in range(10)}
    own = f"{START}<|1.00|> một<|19.00|><|endoftext|>"
    assert texts == {own, f"<|startofprev|><|12.00|> hai<|29.00|>{own}"}


def test_a_change_of_speaker_stays_in_the_label_and_needs_no_time(tiny):
    labels = labeller(tiny, timestamp_share=1)
    (window,) = labels.windows([clip(labels, 2, "Ai <sc> Tôi", [(0, 1), (1, 2)])], np.random.default_rng(0))
    assert "<|0.00|> Ai<|1.00|><|1.00|> <sc> Tôi<|2.00|>" in shown(tiny, window)


def test_turns_that_overlap_share_their_time_tokens_and_keep_their_own_frames(tiny):
    labels = labeller(tiny, timestamp_share=1)
    times = [(0, 1), (1, 2), (2, 3), (1.5, 2.5), (3.2, 4)]
    (window,) = labels.windows([clip(labels, 4, "a b c <sc> d e", times)], np.random.default_rng(0))
    assert "<|0.00|> a<|1.00|><|1.00|> b c <sc> d<|3.00|><|3.20|> e<|4.00|>" in shown(tiny, window)
    assert window.spans[window.tokens.index(labels.word_tokens("d")[0]) - window.first_target] == (75, 125)


@pytest.mark.parametrize(("marks_changes", "expected"), [(True, " a b <sc> c <sc> d <sc> e"), (False, " a b c d e")])
def test_packed_clips_of_different_speakers_are_marked_if_the_data_has_marks(tiny, marks_changes, expected):
    labels = labeller(tiny, marks_changes, timestamp_share=0, segment_share=0)
    clips = [clip(labels, 1, text, speaker=who) for text, who in zip("abcde", ["x", "x", "y", None, None], strict=True)]
    (window,) = labels.windows(clips, np.random.default_rng(1))
    assert shown(tiny, window) == f"{START}<|notimestamps|>{expected}<|endoftext|>"


@given(
    shapes=st.lists(
        st.tuples(st.floats(0.1, 30), st.integers(1, 220), st.sampled_from(["vi", "en"]), st.booleans()),
        min_size=1,
        max_size=8,
    ),
    seed=st.integers(0, 1000),
)
def test_every_clip_is_learnt_once_in_a_label_that_stock_decoding_could_write(tiny, shapes, seed):
    labels, rng = labeller(tiny, marks_changes=seed % 2), np.random.default_rng(seed)
    clips = []
    for number, (seconds, count, language, timed) in enumerate(shapes):
        # Times that overlap, stand still and run past the end, as those of conversations and captions do.
        starts = np.sort(rng.uniform(0, seconds, count))
        times = zip(starts, starts + rng.uniform(0, 0.4, count), strict=True) if timed else ()
        text = "".join(f"{'<sc> ' * (seed % 2 and count < 99 and rng.random() < 0.2)}{number}. " for _ in range(count))
        clips.append(clip(labels, seconds, text, times, language))
    windows = labels.windows(clips, rng)

    learnt = [tiny[0].decode(w.tokens[w.first_target :], skip_special_tokens=True).split() for w in windows]
    for number, (_, count, language, _) in enumerate(shapes):
        (home,) = [window for window, words in zip(windows, learnt, strict=True) if f"{number}." in words]
        assert sum(words.count(f"{number}.") for words in learnt) == count
        assert f"<|{language}|>" in shown(tiny, home)
    for window in windows:
        assert len(window.tokens) <= 448 and len(window.samples) == WINDOW_FRAMES * FRAME_SAMPLES
        assert len(window.spans) == len(window.tokens) - window.first_target
        assert shown(tiny, window).count("<|startoftranscript|>") == shown(tiny, window).count("<|endoftext|>") == 1
        if "<|notimestamps|>" not in shown(tiny, window):
            assert_follows_the_rules_for_times(tiny[1], window, rng)


def assert_follows_the_rules_for_times(generation, window, rng):
    begin = window.first_target + 2
    rules = WhisperTimeStampLogitsProcessor(generation, begin, _detect_timestamp_from_logprob=False)
    if window.tokens[0] == generation.prev_sot_token_id and window.first_target < 8:
        rules.max_initial_timestamp_index = None
    last = len(window.tokens) - 1
    for position in {begin, last - 1, last, *rng.integers(begin, last, 5)}:
        allowed = rules(torch.tensor([window.tokens[:position]]), torch.zeros(1, 51_865))
        assert allowed[0, window.tokens[position]] == 0
