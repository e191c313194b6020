import base64
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr import reporting
from phoasr.cli import main
from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.reporting import report, survey


def data_of(file):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', file.read_text("utf-8"))[1])


def seconds(clip):
    return len(audio.load(base64.b64decode(clip["audio"].partition(",")[2]))) / audio.SAMPLE_RATE


def test_figures_before_and_after_filtering(build, tmp_path, capsys):
    main(["report", str(build), "--out", str(tmp_path / "page.html")])
    assert capsys.readouterr().out == f"{tmp_path / 'page.html'}\n"
    assert (tmp_path / "page.html").read_bytes() == (build / "report.html").read_bytes()
    calls = data_of(build / "report.html")["sources"][0]
    assert calls["funnel"][0] == pytest.approx([5, 9])
    assert calls["funnel"][-1] == pytest.approx([3, 6])
    assert calls["groups"]["gender"] == [["male", 2, 5, 1, 2], ["female", 2, 4, 2, 4]]
    assert sorted(calls["durations"]) == [[2, 3, 6, 3, 6], [3, 1, 3, 0, 0]]
    assert calls["reasons"]["clean: silent"] == pytest.approx([1, 3])


def test_each_clip_has_its_own_audio_where_any_exists(build):
    clips = {clip["id"]: clip for clip in data_of(build / "report.html")["clips"]}
    assert [seconds(clips[f"calls-{number}"]) for number in range(4)] == [2, 2, 2, 3]
    assert clips["calls-4"]["audio"] is None
    assert (seconds(clips["web-1"]), clips["web-1"]["cleaned"]) == (2, False)


def test_small_batches_give_the_same_figures(build, tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "_BATCH_ROWS", 1)
    assert data_of(report(build, tmp_path / "page.html")) == data_of(build / "report.html")


def test_a_page_that_would_be_too_large_compresses_clips_and_then_has_fewer(build, tmp_path, monkeypatch):
    whole = data_of(build / "report.html")["clips"]
    size = (build / "report.html").stat().st_size
    for room, fewer in [(size - 100_000, False), (size // 4, True)]:
        monkeypatch.setattr(reporting, "MAX_BYTES", room)
        page = report(build, tmp_path / "page.html")
        shown = data_of(page)["clips"]
        assert page.stat().st_size <= room
        assert (len(shown) < len(whole)) == fewer
        assert any(clip["cleaned"] and clip["audio"].startswith("data:audio/mpeg") for clip in shown)
        assert all(seconds(clip) == clip["duration"] for clip in shown if clip["cleaned"])


@given(st.lists(st.floats(-1e4, 1e4).map(lambda value: round(value, 5)), min_size=1))
def test_any_edge_as_a_limit_keeps_exactly_the_rows_binned_up_to_it(values):
    edges = survey.bin_edges(np.array(values)).to_pylist()
    for limit in edges:
        assert [value <= limit for value in values] == [edge <= limit for edge in edges]


def test_it_writes_only_a_web_page_and_only_for_a_build(build, tmp_path):
    with pytest.raises(PhoasrError, match=r"\.html"):
        report(build, build / "build.json")
    with pytest.raises(PhoasrError, match="not a finished build"):
        report(tmp_path)
