import json

import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import phoasr
from phoasr.cli import main
from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_folder
from phoasr.exporting.timings import tile
from support.builds import NO_MODELS, read_config, write_corpus
from support.corpora import columns

TEXT = 'Nói "chào" đi.'
WORDS = [
    {"word": word, "start": start, "end": start + 0.1, "score": 0.5, "speaker": None}
    for word, start in zip(TEXT.split(), (0.1, 0.2, 0.4), strict=True)
]
IDS = {"../../Up": "train", "../../up": "train", "=1+1": "test"}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    rows = [{"id": id, "split": split, "speaker": id, "text": TEXT, "words": WORDS} for id, split in IDS.items()]
    rows.append({"id": "piped", "split": "train", "text": "a|b\n<unk>"})
    rows.append({"id": "gone", "split": "train", "audio": "gone.wav"})
    phoasr.build(write_corpus(folder / "corpus", rows), folder / "build", recipe="light", settings=NO_MODELS)
    return folder / "build"


def export(build, out, format, **options):
    return phoasr.export(build, out, format, config="timestamped", **options)


def test_lhotse_reads_its_export(build, tmp_path):
    import lhotse

    out = export(build, tmp_path, "lhotse")
    recordings, supervisions, cuts = (
        lhotse.load_manifest(out / f"{kind}_train.jsonl.gz") for kind in ("recordings", "supervisions", "cuts")
    )
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    assert {cut.id for cut in cuts} == {"../../Up", "../../up"}
    for cut in cuts:
        (said,) = cut.supervisions
        assert cut.load_audio().shape == (1, 8_000)
        assert (said.text, said.speaker, said.language) == (TEXT, cut.id, "vi")
        assert [(item.symbol, item.start) for item in said.alignment["word"]] == columns(WORDS, "word", "start")


@pytest.mark.parametrize("format", ["nemo", "lhotse"])
def test_a_manifest_reads_back_as_the_same_rows(build, tmp_path, format):
    rows = phoasr.open_source(export(build, tmp_path, format)).rows()
    assert sorted(columns(rows, "id", "split", "text", "duration", "rejected", "span", "outside")) == [
        (id, split, TEXT, 0.5, None, None, None) for id, split in IDS.items()
    ]


def test_textgrids_keep_quotes_and_times(build, tmp_path):
    from praatio import textgrid

    (file,) = export(build, tmp_path, "textgrid", split="test").rglob("*.TextGrid")
    grid = textgrid.openTextgrid(str(file), includeEmptyIntervals=False)
    assert [tuple(entry) for entry in grid.getTier("words").entries] == columns(WORDS, "start", "end", "word")
    assert grid.getTier("text").entries[0].label == TEXT
    assert soundfile.info(file.with_suffix(".flac")).duration == grid.maxTimestamp


@given(st.lists(st.tuples(st.integers(0, 10), st.integers(0, 3))))
def test_a_tier_covers_the_clip_and_loses_no_word(times):
    words = [(start, min(start + length, 10), f"w{place}") for place, (start, length) in enumerate(sorted(times))]
    starts, ends, texts = zip(*tile(words, 10), strict=True)
    assert (*starts, 10) == (0, *ends)
    assert all(start < end for start, end in zip(starts, ends, strict=True))
    assert " ".join(texts).split() == [text for *_, text in words]


def test_whisperx_json(build, tmp_path):
    files = list(export(build, tmp_path, "whisperx", split="train").rglob("*.json"))
    assert len({file.name.lower() for file in files}) == 2
    assert {file.parent for file in files} == {tmp_path / "train"}
    result = json.loads(files[0].read_bytes())
    assert columns(result["segments"], "start", "end", "text") == [(0.1, 0.5, TEXT)]
    assert columns(result["word_segments"], "word", "start", "score") == columns(WORDS, "word", "start", "score")


def test_ljspeech_through_the_command(build, tmp_path, capsys):
    main(["export", str(build), "--format", "ljspeech", "--config", "raw", "--out", str(tmp_path)])
    lines = [line.split("|") for line in (tmp_path / "metadata.csv").read_text("utf-8").splitlines()]
    assert sorted(texts for _, *texts in lines) == [[TEXT, TEXT]] * 3 + [["a b <unk>"] * 2]
    assert {soundfile.info(tmp_path / "wavs" / f"{name}.wav").subtype for name, *_ in lines} == {"PCM_16"}
    assert (tmp_path / "metadata_test.csv").read_text("utf-8").startswith("_1_1|")
    assert "1 rows are left out" in capsys.readouterr().err


def test_a_hub_dataset_exports_at_its_tag(build, tmp_path, hub):
    hub.seed("org/set", build, tag="v1")
    hub.seed("org/set", {"README.md": b"gone"})
    lines = (export("org/set@v1", tmp_path, "nemo") / "test_manifest.json").read_text("utf-8").splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["=1+1"]


def test_an_export_never_overwrites_and_leaves_no_half(build, tmp_path):
    with pytest.raises(PhoasrError, match="no split dev"):
        export(build, tmp_path, "nemo", split="dev")
    assert not list(tmp_path.iterdir())
    (tmp_path / "mine.txt").write_text("kept")
    with pytest.raises(PhoasrError, match="never overwrites"):
        export(build, tmp_path, "nemo")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_a_build_is_a_source(build):
    built = read_config(build, "timestamped")
    rows = phoasr.open_source(build, config="timestamped").rows()
    kept = ("split", "source", "text", "words", "duration")
    assert {row["id"]: columns([row], *kept) for row in rows} == {id: columns([built[id]], *kept) for id in IDS}


def test_a_build_of_a_local_only_source_stays_local(tmp_path):
    settings = NO_MODELS | {"source.local_only": True}
    phoasr.build(write_corpus(tmp_path / "corpus", [{}]), tmp_path / "build", recipe="light", settings=settings)
    assert phoasr.open_source(tmp_path / "build").local_only


def test_faster_whisper_transcribes_with_a_converted_model(speech, tmp_path):
    from faster_whisper import WhisperModel

    # As transformers now saves a processor: without the file that faster-whisper takes its mel bins from.
    base, checkpoint = model_folder("openai/whisper-tiny"), tmp_path / "checkpoint"
    checkpoint.mkdir()
    for name in ("config.json", "generation_config.json", "model.safetensors"):
        (checkpoint / name).symlink_to(base / name)
    with pytest.raises(PhoasrError, match="has no tokenizer"):
        phoasr.export(checkpoint, tmp_path / "out", "ctranslate2")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (checkpoint / name).symlink_to(base / name)
    out = phoasr.export(checkpoint, tmp_path / "out", "ctranslate2", quantization="int8")

    def setting(file, name):
        return json.loads(file.read_bytes())[name]

    assert setting(out / "preprocessor_config.json", "feature_size") == 80
    assert setting(out / "config.json", "alignment_heads") == setting(
        base / "generation_config.json", "alignment_heads"
    )
    model = WhisperModel(str(out), cpu_threads=1, local_files_only=True)
    clip = audio.load(speech / "ljspeech" / "wavs" / "LJ001-0002.wav")
    segments, _ = model.transcribe(clip, language="en", beam_size=1, word_timestamps=True)
    words = [word for segment in segments for word in segment.words]
    assert [word.word.strip(" .") for word in words][-2:] == ["comparatively", "modern"]
    assert words[-1].start == pytest.approx(1.27, abs=0.25)
