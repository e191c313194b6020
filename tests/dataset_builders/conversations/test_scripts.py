import json

import pytest

from phoasr.core.errors import BadRow
from phoasr.dataset_builders.conversations.prompts import Prompts
from phoasr.dataset_builders.conversations.scripts import Originality, Script, check_language, read_scripts
from phoasr.dataset_builders.conversations.settings import WriteSettings


def script(*texts, id="one", speakers="AB", language="en"):
    turns = [{"speaker": speakers[number % len(speakers)], "text": text} for number, text in enumerate(texts)]
    return Script(id=id, speakers=[{"name": name} for name in "ABC"], turns=turns).checked(language)


def test_a_checked_script_has_only_what_is_said_and_only_those_who_say_it():
    checked = script("(sighs) Well, *laughs* it’s **late**. <sc>", "[[phonemes]] Yes !", speakers="aB")
    assert [(turn.speaker, turn.text) for turn in checked.turns] == [("A", "Well, it's late."), ("B", "Yes!")]
    assert [speaker.name for speaker in checked.speakers] == ["A", "B"]


@pytest.mark.parametrize(
    ("texts", "speakers", "reason"),
    [
        (["Hi.", "Hello."], "AZ", r"unknown speaker \(Z"),
        (["Hi.", " (nods) ..."], "AB", "empty turn"),
        (["Hi.", "Hello."], "A", "fewer than two"),
        (["Hi.", "你好"], "AB", "another script"),
    ],
)
def test_a_script_that_cannot_be_spoken_is_refused(texts, speakers, reason):
    with pytest.raises(BadRow, match=reason):
        script(*texts, speakers=speakers)


@pytest.mark.parametrize(("written", "other"), [("vi", "en"), ("en", "vi"), ("en", "de")])
def test_the_language_is_checked(written, other):
    example = Prompts.of(WriteSettings(), written).example
    check_language(example)
    with pytest.raises(BadRow, match=rf"wrong language \({written}"):
        check_language(example.model_copy(update={"language": other}))


def test_copies_and_loops_are_refused_and_common_phrases_are_not():
    first = [
        "Did you find the keys that were in the blue jacket?",
        "No, I think they fell out on the bus this morning.",
    ]
    seen = Originality()
    seen.admit(script(*first))
    with pytest.raises(BadRow, match=r"near-duplicate \(of one"):
        seen.admit(script(first[0].upper(), first[1].replace("morning", "evening"), id="two"))
    with pytest.raises(BadRow, match="repeats itself"):
        seen.admit(script(*["Thanks a lot, you too."] * 6, id="three"))
    seen.admit(script("Did you find the shop open?", "It was closed, so I walked home along the river.", id="four"))


def test_a_users_file_needs_only_turns_and_a_bad_line_costs_one_script(tmp_path):
    turns = [{"Speaker": 1, "Text": "Chào anh."}, {"Speaker": 2, "Text": "Chào em."}]
    lines = [json.dumps({"Turns": turns}), "", "{broken", json.dumps({"id": "x", "turns": "none"})]
    (tmp_path / "mine.jsonl").write_text("\r\n".join(lines), "utf-16")
    (first, read), (_, broken), (last, shapeless) = read_scripts(tmp_path / "mine.jsonl", "vi")
    assert (first, read.language, [speaker.name for speaker in read.speakers]) == ("line-1", "vi", ["1", "2"])
    assert "not a JSON object" in str(broken) and last == "x" and "wrong shape (turns" in str(shapeless)
    (tmp_path / "mine.json").write_text(json.dumps([{"Turns": turns}], indent=2))
    assert list(read_scripts(tmp_path / "mine.json", "vi")) == [(first, read)]
