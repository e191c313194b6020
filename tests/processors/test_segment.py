import io
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from phoasr.core import audio
from phoasr.core.rows import HINTS, new_row, reason_kind
from phoasr.processors.segment import Segment
from support.recordings import RATE, english, in_turn, recording_row, said_in, vietnamese


@pytest.fixture(scope="module")
def clips(speech):
    return english(speech, 8)


def kept(rows):
    return [row for row in rows if row["rejected"] is None]


def cut(row, **settings):
    return list(Segment(**settings).cut(row))


def noise(seconds, channels=1):
    return np.random.default_rng(0).normal(0, 0.05, (round(seconds * RATE), channels)).astype(np.float32)


def cues(said, shift=0.0, drift=1.0):
    return [
        {"start": one.start * drift + shift, "end": one.end * drift + shift, "text": one.text, "speaker": None}
        for one in said
    ]


def assert_right(rows, said):
    """Each clip holds the whole of what its text says, and nothing else."""
    for row in kept(rows):
        inside = said_in(row, said)
        assert row["raw_text"] == " ".join(one.text for one in inside)
        assert row["offset"] < inside[0].start + 0.05 and row["offset"] + row["duration"] > inside[-1].end - 0.15


def test_short_broken_and_rejected_rows_pass_through_without_heavy_imports(tmp_path):
    (tmp_path / "broken.wav").write_bytes(b"RIFF")
    rows = [recording_row(tmp_path / "short.wav", noise(30), raw_text="words")]
    rows += [new_row(audio={"path": str(tmp_path / name)}) for name in ("broken.wav", "missing.wav")]
    rows += [new_row(), recording_row(tmp_path / "long.wav", noise(31), rejected="source: why")]
    for row in rows:
        assert not Segment().wants(row) and cut(row | dict.fromkeys(HINTS)) == [row]
    rows.append(recording_row(tmp_path / "stereo.wav", noise(31, 2)))
    code = f"import sys; from phoasr.processors import Segment; Segment().run({rows}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in modules and not {"torch", "numba", "transformers"} & set(modules)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "ULAW"])
def test_a_span_is_its_own_samples(tmp_path, subtype):
    row = recording_row(tmp_path / "a.wav", noise(40, 2), 8000, subtype, text="hi", recording="tape")
    (clip,) = cut(row | {"span": {"start": 32.5, "end": 35.0, "audio_channel": 1}})
    assert [clip[name] for name in ("id", "text", "recording", "offset", "duration")] == [
        "talk",
        "hi",
        "tape",
        32.5,
        2.5,
    ]
    samples, rate = audio.decode(clip["audio"])
    assert rate == clip["source_rate"] == 8000
    assert np.array_equal(samples, audio.decode(row["audio"])[0][260_000:280_000, 1:])


@pytest.mark.parametrize(
    ("span", "reason"),
    [
        ((1, 9, None), "outside its recording"),
        ((2, 1, None), "outside its recording"),
        ((0, 1, 1), "no such audio channel"),
    ],
)
def test_a_span_that_the_file_lacks_is_rejected(tmp_path, span, reason):
    hint = dict(zip(("start", "end", "audio_channel"), span, strict=True))
    (clip,) = cut(recording_row(tmp_path / "a.wav", noise(3), span=hint))
    assert reason_kind(clip["rejected"]) == f"segment: {reason}"


def test_overlong_and_speechless_recordings_are_refused(tmp_path):
    row = recording_row(tmp_path / "a.wav", noise(40), raw_text="some words")
    assert not Segment(max_hours=0.01).needs_model(row)
    assert cut(row, max_hours=0.01)[0]["rejected"].startswith("segment: recording too long (over 0.01 h")
    assert cut(row | {"raw_text": "word " * 10**6})[0]["rejected"].startswith("segment: text too long")
    assert [(one["rejected"], one["raw_text"]) for one in cut(row)] == [("segment: no speech", "some words")]


@pytest.mark.parametrize(("rate", "subtype"), [(22_050, "PCM_16"), (8000, "ULAW")])
def test_speech_without_text_is_cut_at_pauses(tmp_path, clips, rate, subtype):
    samples, said = in_turn(clips)
    row = recording_row(tmp_path / "a.wav", samples, rate, subtype, speaker="Linda", license="cc0-1.0")
    rows, original = cut(row), audio.decode(row["audio"])[0]
    assert not Segment().needs_model(row) and rows == kept(rows) == cut(row)
    assert [clip["id"] for clip in rows] == [f"talk-{number + 1:05}" for number in range(len(rows))]
    left = original.copy()
    for clip in rows:
        assert len(said_in(clip, said)) == 1 and 1 <= clip["duration"] <= 30 and clip["text"] is None
        assert (clip["speaker"], clip["license"], clip["recording"], clip["source_rate"]) == (
            "Linda",
            "cc0-1.0",
            "talk",
            rate,
        )
        frames = slice(round(clip["offset"] * rate), round((clip["offset"] + clip["duration"]) * rate))
        assert np.array_equal(audio.decode(clip["audio"])[0], original[frames])
        left[frames] = 0
    assert abs(left).max() < 0.01


@pytest.mark.parametrize(
    ("crosstalk", "balance", "gap", "count"), [(0, 1, 0.5, 2), (0.2, 1, 0.3, 8), (0.1, 0.25, -0.4, 5), (0, 1, -1.2, 2)]
)
def test_a_call_becomes_two_speakers(tmp_path, clips, crosstalk, balance, gap, count):
    samples, said = in_turn(clips[:count], gap, sides=2)
    line = (samples + crosstalk * np.roll(samples[:, ::-1], 300, axis=0)) * np.float32([1, balance])
    row = recording_row(tmp_path / "call.wav", line + noise(len(line) / RATE, 2) / 100, 8000, "ULAW")
    rows = kept(cut(row | {"speaker": "agent", "gender": "female"}))
    assert {(clip["stated_speaker"], clip["gender"]) for clip in rows} == {("agent", None)}
    for side, name in enumerate(("talk/left", "talk/right")):
        own = [clip for clip in rows if clip["speaker"] == name]
        assert all(len(said_in(clip, said[side::2])) == 1 for clip in own)
        lengths = sum(clip["duration"] for clip in own), sum(one.end - one.start for one in said[side::2])
        assert lengths[0] == pytest.approx(lengths[1], rel=0.2)
        first = audio.decode(row["audio"], own[0]["offset"], own[0]["offset"] + own[0]["duration"])[0]
        assert np.array_equal(audio.decode(own[0]["audio"])[0][:, 0], first[:, side])


RIGHT_SIDES = {
    "same": lambda left: left,
    "inverted": lambda left: -left,
    "quieter": lambda left: left / 5,
    "dead": np.zeros_like,
    "hissing": lambda left: noise(len(left) / RATE) / 5,
    "delayed": lambda left: np.roll(left, 480),
    "echoing": lambda left: np.convolve(left[:, 0], noise(0.15)[:, 0] * np.geomspace(1, 0.03, 2400))[: len(left), None],
}


@pytest.mark.parametrize("right", RIGHT_SIDES.values(), ids=RIGHT_SIDES)
def test_ordinary_stereo_stays_one_speaker(tmp_path, clips, right):
    left, _ = in_turn(clips)
    samples = np.hstack([left, right(left)]).astype(np.float32)
    short = recording_row(tmp_path / "short.wav", samples[: 12 * RATE], text="words")
    assert cut(short) == [short] and not Segment().needs_model(short)
    rows = kept(cut(recording_row(tmp_path / "long.wav", samples)))
    assert {clip["speaker"] for clip in rows} == {None} and sum(clip["duration"] for clip in rows) > 0.7 * len(
        left
    ) / RATE


@pytest.mark.parametrize("balance", [1, 0.6])
def test_speech_over_music_that_moves_between_the_sides_is_no_call(tmp_path, clips, balance):
    speech, _ = in_turn([(np.full(5 * RATE, 1e-3), ""), *clips[:4]])
    time = np.arange(len(speech))[:, None] / RATE
    notes = (
        np.sin(2 * np.pi * time * [220, 330])
        * np.exp(-6 * (np.add(time, [0, 0.7]) % 1.4))
        * np.where(time < 5, 0.4, 0.1)
    )
    row = recording_row(tmp_path / "a.wav", (np.where(time > 6, speech, 0) * [1, balance] + notes).astype(np.float32))
    assert cut(row) == [row]


def test_late_drifting_captions_with_a_wrong_and_a_missing_cue(tmp_path, clips):
    samples, said = in_turn(clips)
    captions = cues(said, shift=3, drift=1.1)
    captions[2]["text"] = wrong = "Nobody here says anything of this kind."
    del captions[5]
    row = recording_row(tmp_path / "a.wav", samples, cues=captions, text_origin="captions")
    rows = cut(row)
    assert Segment().needs_model(row)
    assert_right(rows, said)
    assert [clip["raw_text"] for clip in kept(rows)] == [one.text for one in said if one not in (said[2], said[5])]
    assert {clip["text_origin"] for clip in kept(rows)} == {"captions"}
    assert [clip["raw_text"] for clip in rows if clip["rejected"] == "segment: text not found in the audio"] == [wrong]
    unused = [clip for clip in rows if clip["rejected"] == "segment: speech without text"]
    assert {one for clip in unused for one in said_in(clip, said)} == {said[2], said[5]}


def test_an_untimed_transcript_loses_no_word(tmp_path, clips):
    samples, said = in_turn(clips)
    text = " ".join(one.text for one in said)
    rows = cut(recording_row(tmp_path / "a.wav", samples, raw_text=text))
    assert_right(rows, said)
    assert " ".join(clip["raw_text"] for clip in kept(rows)) == text


def test_a_short_calls_text_is_shared_out_by_side(tmp_path, clips):
    samples, said = in_turn(clips[:4], gap=0.05, sides=2)
    row = recording_row(tmp_path / "call.wav", samples, text=" ".join(one.text for one in said))
    assert Segment().needs_model(row)
    expected = [(f"talk/{side}", one.text) for side, one in zip(("left", "right") * 2, said, strict=True)]
    assert [(clip["speaker"], clip["text"]) for clip in cut(row)] == expected


def test_a_model_of_another_language_tells_right_captions_from_another_recordings(tmp_path, speech):
    others = vietnamese(speech, 20)
    samples, said = in_turn(others[:10], gap=0.2)
    row = recording_row(tmp_path / "a.wav", samples, language="vi")
    rows = kept(cut(row | {"cues": cues(said, shift=-2)}))
    assert len(rows) >= 8 and all([clip["raw_text"]] == [one.text for one in said_in(clip, said)] for clip in rows)
    foreign = [cue | {"text": text} for cue, (_, text) in zip(cues(said), others[10:], strict=True)]
    rows = cut(row | {"cues": foreign})
    assert not kept(rows) and rows[-1]["rejected"] == "segment: text of another recording"


def test_it_maps_a_dataset(tmp_path, clips):
    from datasets import Dataset

    row = recording_row(tmp_path / "a.wav", in_turn(clips)[0])
    dataset = Dataset.from_list([{"id": "talk", "audio": row["audio"], "mood": "calm"}])
    mapped = dataset.map(Segment(), batched=True, remove_columns=dataset.column_names)
    assert list(mapped["id"]) == [clip["id"] for clip in cut(row)] and set(mapped["mood"]) == {"calm"}
    assert soundfile.info(io.BytesIO(mapped[0]["audio"]["bytes"])).duration == mapped[0]["duration"]
