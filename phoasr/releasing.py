"""`make release ORG=name`: builds the paper's datasets, trains its models on them, and pushes everything."""

import argparse
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from phoasr import runner
from phoasr.commands.recipe_options import add_recipe_options, recipe_options
from phoasr.core import hub
from phoasr.core.exits import plain_errors
from phoasr.publishing import push
from phoasr.recipes import parse_assignments
from phoasr.training.command_line import launch
from phoasr.training.settings import CtcSettings, Settings, WhisperSettings

DATASET = "phoasr"
# Each model's script and settings. Its config has its name.
MODELS: dict[str, tuple[str, type[Settings]]] = {
    "whisper-469h": ("train_whisper", WhisperSettings),
    "whisper-3100h": ("train_whisper", WhisperSettings),
    "wav2vec2-469h": ("train_wav2vec2", CtcSettings),
}


def release(
    org: str,
    sources: Sequence[str] = (),
    *,
    out: str | Path = "release",
    tag: str = "v1",
    public: bool = False,
    training: Mapping[str, Any] | None = None,
    **build_options: Any,
) -> list[str]:
    """Returns the versions that are then on the Hub. Called again, it goes on from where it stopped.

    `training` overrides the models' configs: `epochs` for all of them, or `whisper.epochs` for one kind.
    A `public` dataset, and so the models, lack the rows whose licence does not allow sharing.
    """
    dataset, folder = f"{org}/{DATASET}", Path(out).expanduser()
    runs: dict[str, dict[str, Any]] = {
        name: {"config": name, "dataset": f"{dataset}@{tag}", "out": folder / name, "push": f"{dataset}-{name}"}
        | {"tag": tag, "public": public}
        | _overrides(training or {}, name)
        for name in MODELS
    }
    for name, options in runs.items():
        MODELS[name][1].read(**options)
        if not options["out"].exists():
            hub.check_upload(options["push"], repo_type="model", tag=tag, public=public)
    if not (folder / DATASET).exists():
        hub.check_upload(dataset, repo_type="dataset", tag=tag, public=public)
    # In a process of its own, so that its models have left the GPU before training starts.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        record = process.submit(runner.build, sources, folder / DATASET, **{"recipe": "paper"} | build_options).result()
    push(folder / DATASET, dataset, tag=tag, public=public, leave_out_restricted=public)
    for name, options in runs.items():
        config = record.extended if name.endswith("3100h") else record.refined
        launch(MODELS[name][0], **{"dataset_config": config} | options)
    return [f"{repo}@{tag}" for repo in (dataset, *(options["push"] for options in runs.values()))]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m phoasr.releasing", description=__doc__)
    parser.add_argument("org", metavar="ORG", help="the user or organisation on the Hub")
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help="as for `phoasr build` (default: the recipe's)")
    parser.add_argument("--out", default="release", metavar="DIR", help="for the build and the runs (default: release)")
    parser.add_argument("--tag", default="v1", help="the version's name (default: v1)")
    parser.add_argument("--public", action="store_true", help="publish, without the rows that may not be shared")
    parser.add_argument(
        "--train", action="append", default=[], metavar="[KIND.]KEY=VALUE", help="as in whisper.epochs=3 or seed=1"
    )
    add_recipe_options(parser)
    parser.set_defaults(recipe="paper")
    arguments = parser.parse_args()
    with plain_errors():
        versions = release(
            arguments.org,
            arguments.sources,
            out=arguments.out,
            tag=arguments.tag,
            public=arguments.public,
            training=parse_assignments(arguments.train),
            **recipe_options(arguments),
        )
        print("\n".join(versions))


def _overrides(training: Mapping[str, Any], name: str) -> dict[str, Any]:
    own = name.partition("-")[0] + "."
    others = tuple({other.partition("-")[0] + "." for other in MODELS} - {own})
    return {key.removeprefix(own): value for key, value in training.items() if not key.startswith(others)}


if __name__ == "__main__":
    main()
