from collections import Counter

import pytest

from phoasr.dataset_builders import open_source
from support.corpora import columns


@pytest.mark.parametrize(
    ("folder", "count", "license", "language", "speakers"),
    [
        ("commonvoice-en", 100, "cc0-1.0", "en", 95),
        ("fleurs-vi", 50, "cc-by-4.0", "vi", 0),
        ("fosd", 174, "cc-by-4.0", "vi", 0),
        ("vivos", 26, "cc-by-nc-sa-4.0", "vi", 3),
        ("librispeech", 24, "cc-by-4.0", "en", 3),
        ("ljspeech", 16, "public-domain", "en", 1),
    ],
)
def test_a_corpus_is_recognised_without_options(speech, folder, count, license, language, speakers):
    rows = list(open_source(speech / folder).rows())
    assert len({row["id"] for row in rows}) == len(rows) == count
    assert set(columns(rows, "source", "license", "language", "rejected")) == {(folder, license, language, None)}
    assert len({row["speaker"] for row in rows} - {None}) == speakers
    assert all(row["text"] and not row["text"].isupper() for row in rows)


def test_common_voice_gives_each_clip_once(speech):
    source = open_source(speech / "commonvoice-vi")
    assert Counter(columns(source.rows(), "split", "rejected")) == {
        ("train", None): 201,
        ("validation", None): 183,
        ("test", None): 817,
        (None, "source: listeners voted it down"): 311,
    }
    assert source.estimate().hours == pytest.approx(102 / 60, rel=0.1)


def test_a_common_voice_table_by_itself_is_read_as_it_is(speech):
    rows = open_source(speech / "commonvoice-vi" / "invalidated.tsv").rows()
    assert Counter(columns(rows, "rejected", "license")) == {(None, "cc0-1.0"): 311}


def test_fosd_marks_leave_the_text_and_stay_in_the_raw_text(speech):
    rows = list(open_source(speech / "fosd").rows())
    assert any("-N" in row["raw_text"] for row in rows)
    assert not any("-N" in row["text"] for row in rows)
