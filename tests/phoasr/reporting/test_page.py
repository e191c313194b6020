import json
import shutil

from phoasr.core.loading import open_dataset
from phoasr.corrections import read_corrections
from phoasr.processors.verify import Verify
from support.source_builds import build_sources


def choose(page, source):
    page.value(f"{{const menu = document.getElementById('source'); menu.value = '{source}'; menu.onchange()}}")


def card(page, text):
    """A selector for the card that holds `text`."""
    number = next(n for n, shown in enumerate(page.texts(".clip"), 1) if text in shown)
    return f".clip:nth-child({number})"


def test_it_shows_the_funnel_reasons_and_bias_for_all_sources_or_one(page, build):
    page.open(build / "report.html")
    assert "7 clips from 2 sources" in page.texts("#overview")[0]
    choose(page, "calls")
    assert page.texts(".stat b") == ["9 s", "6 s", "3 s", "2"]
    assert page.texts("#steps .label")[0] == "read"
    assert "clean: silent\n1 clip · 3 s · 20%" in page.texts(".reasons button")
    assert "male\n5 s\n→ 2 s\n40%" in page.texts("#bias")[0]
    page.resize(380, 800)
    assert page.value("document.documentElement.scrollWidth") <= 380
    page.resize(1280, 900)


def test_markup_in_a_transcript_an_id_or_a_name_stays_text(page, build, sources):
    page.open(build / "report.html")
    choose(page, "web")
    assert "<script>window.hacked=1</script>" in page.texts(".words")[0]
    page.click(".actions button", "Remove the speaker")
    assert sources["web"][0]["speaker"] in page.texts("#decisions")[0]
    assert page.value("[window.hacked, document.scripts.length, document.images.length]") == [None, 2, 0]


def test_words_light_up_as_they_are_spoken(page, build):
    page.open(build / "report.html")
    page.value("""
        window.lit = new Map();
        new MutationObserver(() => {
            const word = document.querySelector(".spoken")?.textContent;
            if (word && !lit.has(word)) lit.set(word, document.getElementById("player").currentTime);
        }).observe(document.body, {subtree: true, attributeFilter: ["class"]});
    """)
    page.click(".timed", "chào")
    page.wait_for("document.getElementById('player').ended")
    lit = dict(page.value("[...lit]"))
    assert list(lit) == ["chào", "bạn."]
    assert 0.69 <= lit["chào"] < 1.3 <= lit["bạn."]
    page.wait_for("!document.querySelector('.spoken')")


def test_decisions_are_saved_applied_and_carried_into_the_next_report(page, build, sources, tmp_path):
    page.open(build / "report.html")
    choose(page, "calls")
    page.click(f"{card(page, 'calls-0')} button", "Drop")
    page.click(f"{card(page, 'calls-1')} button", "Correct the text")
    page.value("document.activeElement.select()")
    page.call("Input.insertText", text="Tôi đi  làm.")
    for button in ("Keep", "Keep", "Remove the recording"):
        page.click(f"{card(page, 'calls-2')} button", button)
    assert page.texts("#save") == ["Save 3 corrections"]
    saved = tmp_path / "corrections.json"
    page.download("#save", saved)

    shutil.copytree(build, tmp_path / "build")
    again = build_sources(tmp_path, sources, seconds=2, corrections=saved)
    kept = open_dataset(again, config="timestamped").splits["train"]
    assert [(row["id"], row["text"]) for row in kept if row["source"] == "calls"] == [("calls-1", "Tôi đi làm.")]

    page.open(again / "report.html")
    page.click(".reasons button", "recording removed")
    assert all("no audio" in shown for shown in page.texts(".clip"))
    page.click("#decisions button", "Undo")
    (tmp_path / "second").mkdir()
    page.download("#save", tmp_path / "second" / "corrections.json")
    first, second = read_corrections(saved), read_corrections(tmp_path / "second" / "corrections.json")
    assert (second.clips, second.recordings) == (first.clips[1:], first.recordings)


def test_a_saved_file_can_be_opened_to_go_on(page, build, tmp_path):
    page.open(build / "report.html")
    for name, content in [("other.json", {"rows": 3}), ("mine.json", {"speakers": [{"name": "Lan"}]})]:
        (tmp_path / name).write_text(json.dumps(content))
        field = page.call("Runtime.evaluate", expression="document.getElementById('load')")["result"]["objectId"]
        page.call("DOM.setFileInputFiles", files=[str(tmp_path / name)], objectId=field)
        page.wait_for(f"Boolean(document.getElementById('load-error').textContent) === {json.dumps('rows' in content)}")
    assert len(page.texts(".clip[data-decision=drop]")) == 2


def test_a_wrong_word_is_marked_and_another_limit_would_keep_its_clip(page, speech, tmp_path):
    rows = [
        {"audio": str(speech / "ljspeech" / "wavs" / f"LJ001-{clip}.wav"), "text": text, "split": split}
        for clip, text, split in [
            ("0008", "has never been surpassed.", "train"),
            ("0002", "in being comparatively purple.", "train"),
            ("0004", "kept because it is for testing.", "test"),
        ]
    ]
    settings = {
        "language": "en",
        "verify.enabled": True,
        "verify.model": "openai/whisper-tiny",
        "sources.decoded.verify.judge": "wer",
    }
    page.open(build_sources(tmp_path, {"scored": rows, "decoded": rows[:2]}, settings) / "report.html")
    assert len(page.texts("#limit output")) == 2
    for source, setting in [("decoded", "max_wer"), ("scored", "limit")]:
        choose(page, source)
        assert "would pass 1 clip, 1.8 s (50%): as many as now" in page.texts("#limit output")[0]
        page.value("document.querySelector('#limit input').focus()")
        page.call("Input.dispatchKeyEvent", type="rawKeyDown", key="End", windowsVirtualKeyCode=35)
        assert "would pass 2 clips, 3.7 s (100%): 1 more than now" in page.texts("#limit output")[0]
        assert f"--set verify.{setting}=" in page.texts("#limit output")[0]
        assert setting in Verify.model_fields
    assert "1 test clip, kept whatever the score" in page.texts("#limit")[0]
    page.click(".reasons button", "verify")
    assert page.texts("mark") == ["purple."]
