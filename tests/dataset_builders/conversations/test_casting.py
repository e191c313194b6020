import pytest
import soundfile

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.models.voices import Voice
from phoasr.dataset_builders import open_source
from phoasr.dataset_builders.conversations.casting import cast, voice_bank
from phoasr.dataset_builders.conversations.scripts import Script
from support.builds import write_corpus

VOICES = [Voice("girl", "female", 15), Voice("woman", "female", 45), Voice("man", "male", 65), Voice("boy", "male", 15)]


def chosen(people, voices=VOICES, id="one"):
    speakers = [{"name": str(number), "gender": gender, "age": age} for number, (gender, age) in enumerate(people)]
    given = cast(Script(id=id, speakers=speakers, turns=[]), voices, 0)
    return [given[speaker["name"]].name for speaker in speakers]


def test_gender_comes_before_age_and_no_voice_speaks_twice():
    assert chosen([("male", 45), ("female", 70)]) == ["man", "woman"]
    assert chosen([("female", 50), ("female", 44)]) == ["woman", "girl"]
    assert chosen([("male", 60), ("male", 60), ("male", 44), ("female", 44)]) == ["man", "boy", "girl", "woman"]
    with pytest.raises(BadRow, match="more speakers than voices"):
        chosen([("male", 30)] * 5)


def test_voices_that_fit_equally_well_take_turns():
    voices = [Voice(f"v{number}", "male", 25) for number in range(6)]
    assert {chosen([("male", 30)], voices, id=str(id))[0] for id in range(60)} == {voice.name for voice in voices}


def test_the_bank_has_one_fitting_clip_of_each_training_speaker_of_the_named_sources(tmp_path):
    rows = [{"speaker": name, "source": "talks", "gender": "Nữ", "age": 34} for name in ("a", "a", "b", "held", "held")]
    rows[-1]["split"] = "dev"
    rows += [{"speaker": "reader", "source": "books"}, {"source": "talks"}]
    rows += [{"speaker": "robot", "source": "talks", "text_origin": "synthetic"}]
    rows += [{"speaker": name, "source": "talks", "audio": f"{name}.wav"} for name in ("short", "long")]
    source = open_source(write_corpus(tmp_path / "corpus", rows, seconds=4))
    for name, seconds in (("short", 3), ("long", 16)):
        soundfile.write(tmp_path / "corpus" / f"{name}.wav", [0.1] * 16_000 * seconds, 16_000)

    bank = voice_bank(source, ["talks"], tmp_path)
    assert [(voice.name, voice.gender, voice.age) for voice in bank] == [("a", "female", 35), ("b", "female", 35)]
    assert all(soundfile.info(voice.origin).duration == 4 for voice in bank)
    assert [voice.name for voice in voice_bank(source, [], tmp_path)] == ["a", "b", "reader"]
    with pytest.raises(PhoasrError, match="has 1 speakers"):
        voice_bank(source, ["books"], tmp_path)
    with pytest.raises(PhoasrError, match=r"no source radio\. Choose from: books, talks"):
        voice_bank(source, ["radio"], tmp_path)
