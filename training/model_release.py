"""A finished run's card, and its push."""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import hf_hub_download, metadata_load

from phoasr.core import hub
from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_commit
from phoasr.core.progress import note
from phoasr.model_cards.model_card import LOSS_CURVE, ModelCard, Origin, Result, loss_curve
from phoasr.training.corpus import Corpus, Data
from phoasr.training.history import History
from phoasr.training.learner import Learner
from phoasr.training.run_folder import RunFolder
from phoasr.training.settings import Settings


def check_push(settings: Settings, folder: RunFolder) -> None:
    """Fail before training if the push would. A finished run may already be there under its tag."""
    if settings.push and not folder.result():
        hub.check_upload(settings.push, repo_type="model", tag=settings.tag, public=settings.public)


def release(learner: Learner, data: Data, history: History, folder: RunFolder) -> None:
    settings = learner.task.settings
    folder.write_text(folder.out / LOSS_CURVE, loss_curve(history.losses))
    folder.write_text(folder.out / hub.CARD, _card(learner, data, history).render())
    if settings.push:
        files = [*folder.model_files(), LOSS_CURVE, hub.CARD]
        commit = hub.upload(
            folder.out, settings.push, repo_type="model", tag=settings.tag, public=settings.public, files=files
        )
        note(f"Pushed {settings.push} as {settings.tag} (commit {commit}).")


def _card(learner: Learner, data: Data, history: History) -> ModelCard:
    task, settings = learner.task, learner.task.settings
    name = settings.push or _names(str(settings.out))[0]
    origins = {corpus.name: _dataset_origin(corpus) for corpus in data.corpora}
    base = Origin(*_names(settings.model), model_commit(settings.model), _model_licenses(settings.model))
    results = [
        Result(origins[dataset], split, min(len(rows), settings.test_rows), history.base.get(dataset, {}), tuned)
        for dataset, tuned in history.tuned.items()
        for split, rows in [data.tests[dataset]]
    ]
    # A card names local folders, and never says where they are.
    used = settings.decisive() | {
        "model": base.name,
        "dataset": origins[settings.dataset].name,
        "mix": {origins[dataset].name: share for dataset, share in settings.mix.items()},
        "learning_rate": learner.peak_rate,
        "precision": learner.accelerator.mixed_precision.replace("no", "fp32"),
    }
    return ModelCard(
        name=name,
        pipeline_tag=task.pipeline_tag,
        languages=task.languages,
        base=base,
        datasets=[origins[corpus.name] for corpus in data.corpora if corpus.share != 0],
        results=results,
        decoding=task.decoding,
        usage=task.usage(name),
        samples=task.samples(settings.out.expanduser()),
        rows=len(data.train),
        rows_set_aside=len(data.set_aside()),
        steps=len(history.losses),
        best_step=history.best_step,
        validations=history.validations,
        settings=used,
    )


def _dataset_origin(corpus: Corpus) -> Origin:
    opened = corpus.opened
    name, repo = _names(corpus.name)
    on_hub = not opened.commit.startswith("local-")
    return Origin(name, repo if on_hub else None, opened.commit, [*opened.licenses] or [None], opened.config)


def _names(source: str) -> tuple[str, str | None]:
    """What to call a folder or a Hub repository, and the latter's id."""
    folder = Path(source).expanduser()
    if folder.exists():
        return folder.resolve().name, None
    return source, source.partition("@")[0]


def _model_licenses(model: str) -> list[str | None]:
    card = Path(model).expanduser() / hub.CARD
    if repo := _names(model)[1]:
        with suppress(PhoasrError, OSError), hub.hub_errors(repo):
            card = Path(hf_hub_download(repo, hub.CARD, revision=model_commit(model)))
    named = (metadata_load(card) or {}).get("license") if card.is_file() else None
    return named if isinstance(named, list) else [named]
