import pytest

from phoasr.core.errors import PhoasrError
from phoasr.training.corpus import Data, open_corpora
from phoasr.training.ctc_task import CtcTask
from phoasr.training.settings import CtcSettings
from support.training import noise_row, write_dataset


def checked(model, dataset, **options):
    settings = CtcSettings(model=str(model), dataset=str(dataset), out="", **options)
    corpora = open_corpora(CtcTask, settings, None)
    return Data.checked(corpora, CtcTask(settings, (row for corpus in corpora for row in corpus.labels())))


def ids(examples):
    return {pick.read()["id"] for pick in examples.sample(100)}


def test_synthetic_rows_are_never_held_out_or_scored(wav2vec2, tmp_path):
    made_up = [noise_row(number, text_origin="synthetic") for number in range(2, 40)]
    test = [noise_row(50), noise_row(51, text_origin="synthetic")]
    data = checked(wav2vec2, write_dataset(tmp_path / "both", train=[noise_row(0), *made_up], test=test))
    assert ids(data.validation) == {"row-0"} and ids(data.tests[str(tmp_path / "both")][1]) == {"row-50"}
    assert data.set_aside() == [{"id": "row-51", "rejected": "synthetic, and so never scored"}]
    others = write_dataset(tmp_path / "others", train=made_up[:4], validation=made_up[4:])
    assert list(checked(wav2vec2, tmp_path / "both", mix={str(others): 0.5}).tests) == [str(tmp_path / "both")]
    with pytest.raises(PhoasrError, match=r"Every row is synthetic.*--mix"):
        checked(wav2vec2, write_dataset(tmp_path / "made-up", train=made_up))


@pytest.mark.parametrize("streaming", [False, True])
def test_mixed_in_conversations_lose_the_rows_of_held_out_speakers(wav2vec2, dataset, tmp_path, streaming):
    def conversation(id, *speakers):
        row = noise_row(0, "Ai <sc> Tôi", id=id, speaker=None)
        return row | {"words": [word | {"speaker": who} for word, who in zip(row["words"], speakers, strict=True)]}

    pairs = {"fine": (0, 1), "validation": (0, 6), "test": (7, 1)}
    rows = [conversation(id, *(f"speaker-{number}" for number in pair)) for id, pair in pairs.items()]
    talks = write_dataset(tmp_path / "talks", train=rows)
    data = checked(wav2vec2, dataset, mix={str(talks): 0.5}, streaming=streaming, test_rows=0)
    assert ids(data.mixed[0][0]) == {"fine"}
    assert {row["id"] for row in data.set_aside() if "a speaker of" in row["rejected"]} == {"validation", "test"}
