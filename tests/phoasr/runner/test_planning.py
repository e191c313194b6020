from phoasr.core.privacy import without_paths
from phoasr.dataset_builders import open_source
from phoasr.processors import Expand
from phoasr.recipes import load_recipe
from phoasr.runner.keys import settings_key
from phoasr.runner.planning import plan_jobs
from support.builds import speakers, write_corpus


def test_a_licence_for_every_source_fills_only_unknown_ones(tmp_path):
    sources = [write_corpus(tmp_path / name, speakers(1)) for name in ("vimd", "mine", "vivos")]
    recipe = load_recipe("light", {"source.license": "cc-by-4.0", "sources.vivos.license": "mit"})
    licenses = [next(job.source.rows())["license"] for job in plan_jobs(sources, recipe, ())]
    assert licenses == ["cc-by-nc-nd-4.0", "cc-by-4.0", "mit"]


def test_an_entry_is_found_by_its_path(tmp_path):
    write_corpus(tmp_path / "2024", speakers(1))
    (tmp_path / "mine.yaml").write_text("sources: {calls: {path: '2024', local_only: true}, open: {path: '2024'}}")
    recipe = load_recipe(tmp_path / "mine.yaml")
    assert plan_jobs(tmp_path / "2024", recipe, ())[0].source.local_only
    assert [job.source.local_only for job in plan_jobs([], recipe, ())] == [True, False]


def test_a_copy_of_a_corpus_keeps_the_corpuss_entry_under_its_own(tmp_path):
    write_corpus(tmp_path / "vimd", speakers(1))
    (job,) = plan_jobs(f"mine={tmp_path}/vimd", load_recipe("paper", {"sources.mine.limit": 2}), ["balance"])
    assert (job.source.options.limit, job.steps["balance"].speaker_minutes) == (2, 10)


def test_no_row_has_the_id_of_another_rows_clip(tmp_path):
    write_corpus(tmp_path / "a", [{"id": id} for id in ("talk", "talk-00001", "call-00001", "call-00002", "call")])
    ids = [row["id"] for row in open_source(tmp_path / "a").rows()]
    assert ids == ["talk", "talk-00001~2", "call-00001", "call-00002", "call~2"]


def test_an_edited_file_in_the_home_folder_changes_the_key(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "readings.tsv").write_text("a\tb\n")
    step = Expand(readings="~/readings.tsv")
    before = settings_key(step)
    (tmp_path / "readings.tsv").write_text("a\tbc\n")
    assert settings_key(step) != before


def test_relative_paths_are_not_published_and_hub_ids_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clients").mkdir()
    (tmp_path / "clients/r.tsv").touch()
    values = ["../clients/acme", "clients/r.tsv", "Read clients/r.tsv twice.", "org/model", "."]
    assert without_paths(values) == ["acme", "r.tsv", "Read r.tsv twice.", "org/model", "."]
