import pytest
from huggingface_hub import DatasetCard
from markdown_it import MarkdownIt

from phoasr.core.build_record import BuildRecord, DataFile, Published, SourceRecord, StepRecord, Tally
from phoasr.model_cards.dataset_card import render


def source(name, license, *steps, **details):
    records = [StepRecord(name=step, kept=Tally(rows=rows, hours=rows / 10)) for step, rows in steps]
    read = Tally(rows=100, hours=10)
    return SourceRecord(name=name, license=license, languages=["vi-VN"], read=read, steps=records, **details)


def file(source, folder, splits, hours, **details):
    path = f"data/{source}/{folder}/0.parquet"
    return DataFile(path=path, source=source, splits=splits, rows=round(hours * 10), hours=hours, bytes=1, **details)


@pytest.fixture
def record():
    return BuildRecord(
        phoasr_version="1.0",
        recipe_name="paper",
        recipe={"verify": {"max_wer": 0.05}},
        refined="469h",
        extended="3100h",
        models={"org/checker": "c0ffee"},
        sources=[
            source(
                "vivos", "cc-by-nc-sa-4.0", ("clean", 90), ("verify", 60), credit="AILAB", url="https://example.org"
            ),
            source("talks", "cc0-1.0", ("clean", 80), ("balance", 50), ("verify", 40)),
        ],
        files=[
            file("vivos", "refined-test", {"469h": "test"}, 1, regions={"south": 1}),
            file("vivos", "refined-train", {"469h": "train", "3100h": "train"}, 5, regions={"south": 4}),
            file("vivos", "extended-train", {"3100h": "train"}, 2),
            file("talks", "refined-train", {"469h": "train"}, 4, licenses=["cc-by-4.0", "cc0-1.0"]),
        ],
    )


def test_the_yaml_names_the_configs_with_the_default_first(record):
    metadata = DatasetCard(render(record)).data
    assert (metadata.license, metadata.language) == ("cc-by-nc-sa-4.0", ["vi"])
    assert [(config["config_name"], config.get("default")) for config in metadata.configs] == [
        ("469h", True),
        ("3100h", None),
    ]
    assert metadata.configs[0]["data_files"] == [
        {"split": "train", "path": ["data/vivos/refined-train/*.parquet", "data/talks/refined-train/*.parquet"]},
        {"split": "test", "path": ["data/vivos/refined-test/*.parquet"]},
    ]


def test_it_gives_steps_notes_licences_models_and_the_recipe(record):
    record.sources[0].steps[1].notes = ["2% of decoys passed."]
    record.sources[0].steps[1].rejected = {"verify: no match": Tally(rows=30, hours=3)}
    card = render(record, "org/speech", "v1")
    for expected in [
        "| read | 100 rows, 10.00 h | 100 rows, 10.00 h | 200 rows, 20.00 h |\n| clean | 90 rows",
        "| balance | 90 rows, 9.00 h | 50 rows, 5.00 h | 140 rows, 14.00 h |\n| verify | 60 rows",
        "| verify: no match | 30 rows, 3.00 h |",
        "- `vivos`, verify: 2% of decoys passed.",
        "| [vivos](https://example.org) | cc-by-nc-sa-4.0 | AILAB |",
        "| talks | cc0-1.0, cc-by-4.0 | not stated |",
        "is **cc-by-nc-sa-4.0**",
        "| `org/checker` | `c0ffee` |",
        "max_wer: 0.05",
        'load_dataset("org/speech", "469h", revision="v1")',
    ]:
        assert expected in card
    assert "Beside the paper" not in card


def test_one_unknown_licence_makes_the_whole_unknown(record):
    record.files[-1].licenses.append(None)
    assert DatasetCard(render(record)).data.license == "unknown"


def test_real_hours_stand_beside_the_papers(record):
    record.published = Published(
        title="PhoASR",
        sources={
            "vivos": {"original": 15.66, "sampled": 15.66, "final": 14.31, "test": 0.52, "3100h": 15.66},
            "absent": {"original": 100, "train": 50},
        },
        regions={"north": {"train": 266.17, "test": 8.52}, "south": {"train": 138.09, "test": 4.37}},
    )
    card = render(record)
    assert "| Source | original | sampled | final | train | test | 3100h |" in card
    assert "| vivos | 10.00 / 15.66 | 9.00 / 15.66 | 6.00 / 14.31 | 5.00 / – | 1.00 / 0.52 | 7.00 / 15.66 |" in card
    assert "| talks | 10.00 / – | 5.00 / – | 4.00 / – |" in card
    assert "| All | 20.00 / 115.66 |" in card
    assert "| north | – / 266.17 | – / 8.52 |\n| south | 4.00 / 138.09 | 1.00 / 4.37 |" in card


def test_a_sources_words_stay_text(record):
    nasty = "<script>alert(1)</script> | ![x](https://example.org/x.png)\n---\n# Title\n```"
    record.sources[0].credit = record.recipe["note"] = nasty
    record.sources[0].steps[0].notes = [nasty]
    page = MarkdownIt("commonmark").enable("table").render(DatasetCard(render(record)).text)
    assert "<script" not in page
    assert "<img" not in page
    assert page.count("<h1>") == 1
