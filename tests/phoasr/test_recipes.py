import pytest

from phoasr.core.errors import PhoasrError
from phoasr.recipes import load_recipe, parse_assignments, recipe_names


def checked(recipe="light", *assignments):
    loaded = load_recipe(recipe, parse_assignments(assignments))
    loaded.check()
    return loaded


@pytest.mark.parametrize("name", recipe_names())
def test_built_in_recipes_are_valid(name):
    assert {"clean", "verify", "align", "split"} <= checked(name).steps(None).keys()


def test_the_paper_names_known_corpora_with_their_hours():
    from phoasr.dataset_builders.corpora import corpora

    paper = checked("paper")
    assert len(paper.sources) == 11 and paper.sources.keys() == paper.published.sources.keys() <= corpora().keys()
    assert sum(hours["original"] for hours in paper.published.sources.values()) == pytest.approx(3342.38)
    assert paper.steps("vimd")["balance"].caps() == {"speaker": 10}


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("verfy.max_wer=0.1", "Did you mean verify?"),
        ("clean.min_secs=1", "Did you mean clean.min_seconds?"),
        ("build.shard_row=1", "Did you mean build.shard_rows?"),
        ("sources.a.licence=mit", "Did you mean sources.a.license?"),
        ("sources.a.clean.loudnes=-20", "Did you mean sources.a.clean.loudness?"),
        ("clean.min_seconds=soon", "clean.min_seconds: Input should be a valid number"),
        ("split.fitted={}", "no setting split.fitted"),
        ("verify=false", "verify.enabled=false"),
        ("verify.enabled", "STEP.KEY=VALUE"),
        ("build.refined_name=raw", "must differ"),
        ("sources=1", "group of settings"),
    ],
)
def test_a_mistake_is_named(assignment, message):
    with pytest.raises(PhoasrError) as error:
        checked("light", assignment)
    assert message in str(error.value)


def test_a_file_extends_another_and_overrides_come_last(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(
        "extends: light\nclean: {min_seconds: 1, loudness: -20}\nsources:\n  a:\n    verify: {enabled: false}"
    )
    recipe = checked(file, "clean.min_seconds=2")
    assert (recipe.steps("a")["clean"].min_seconds, recipe.steps("a")["clean"].loudness) == (2, -20)
    assert "verify" in recipe.steps("b") and "verify" not in recipe.steps("a")


def test_labels_follow_the_tone_style_of_clean():
    assert checked("light", "clean.tone_style=hoà").steps(None)["transcribe"].tone_style == "hoà"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: mine.yaml", "extends itself"),
        ("extends: lite", "Did you mean light"),
        ("a: [", "YAML"),
        ("- a", "YAML"),
    ],
)
def test_a_bad_file_is_explained(text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(PhoasrError, match=message):
        checked(tmp_path / "mine.yaml")
