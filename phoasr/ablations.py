"""Runs the PhoASR paper's two ablations, the share of timestamps and the mix of accents, and prints their tables."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from phoasr.core.errors import PhoasrError
from phoasr.core.exits import plain_errors
from phoasr.core.loading import open_dataset
from phoasr.core.progress import note
from phoasr.evaluation import evaluate
from phoasr.evaluation.summary import Result
from phoasr.recipes import parse_assignments
from phoasr.training.command_line import launch

SHARES = (0, 0.25, 0.5, 0.75, 1)
REGIONS = ("north", "central", "south")
_TIMESTAMP_HOURS = 100


def ablate(dataset: str, out: str | Path, **training: Any) -> dict[str, dict[str, Result]]:
    """Each ablation's results on the test split, by run. `training` overrides the config `whisper-469h`.

    Finished runs are not repeated. The accents need the subsets that `build.region_subsets` makes.
    """
    opened = open_dataset(dataset, streaming=True)
    if not {"train", "test"} <= opened.splits.keys():
        raise PhoasrError(f"The ablations need a train and a test split, and {dataset} has {', '.join(opened.splits)}.")
    hours = sum(row["duration"] for row in opened.splits["train"].select_columns("duration")) / 3600
    # Without the loss on attention, the time tokens are all that a model is told about word times.
    subset = {"dataset_config": opened.config, "subset": min(1, _TIMESTAMP_HOURS / hours), "attention_weight": 0}
    runs: dict[str, dict[str, dict[str, Any]]] = {
        "timestamps": {f"{share:.0%}": subset | {"timestamp_share": share} for share in SHARES},
        "accents": {
            name: {"dataset_config": f"region_{name}"} for name in (*REGIONS, "mixed") if _has_subset(dataset, name)
        },
    }
    folders = {(table, name): Path(out, f"{table}-{name.rstrip('%')}") for table in runs for name in runs[table]}
    for (table, name), folder in folders.items():
        common = {"config": "whisper-469h", "dataset": dataset, "out": folder, "test_rows": 0}
        launch("train_whisper", **common | runs[table][name] | training)
    return {table: {name: evaluate(folders[table, name], dataset) for name in runs[table]} for table in runs}


def tables(results: Mapping[str, Mapping[str, Result]]) -> str:
    """Markdown, in percent, laid out as in the paper."""
    by_share = [
        [share, *(_percent(result[metric]) for metric in ("o_wer", "n_wer", "f1", "miou"))]
        for share, result in results["timestamps"].items()
    ]
    by_accent = [
        [trained_on, *(_by_region(result, metric) for metric in ("o_wer", "n_wer"))]
        for trained_on, result in results["accents"].items()
    ]
    regions = "/".join((*REGIONS, "all"))
    shown = [
        _table(["Timestamp share", "O-WER", "N-WER", "F1", "mIoU"], by_share),
        _table(["Trained on", f"O-WER {regions}", f"N-WER {regions}"], by_accent) if by_accent else "",
    ]
    return "\n\n".join(filter(None, shown))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m phoasr.ablations", description=__doc__)
    parser.add_argument("dataset", metavar="ID|DIR", help="a build of the recipe `paper`, or its copy on the Hub")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the runs")
    parser.add_argument("--train", action="append", default=[], metavar="KEY=VALUE", help="as in epochs=3")
    arguments = parser.parse_args()
    with plain_errors():
        print(tables(ablate(arguments.dataset, arguments.out, **parse_assignments(arguments.train))))


def _has_subset(dataset: str, region: str) -> bool:
    try:
        open_dataset(dataset, config=f"region_{region}", streaming=True)
    except PhoasrError as error:
        note(f"Leaving out the accent run `{region}`, which needs `--set build.region_subsets=true`: {error}")
        return False
    return True


def _by_region(result: Result, metric: str) -> str:
    groups = [*(result["by_region"].get(region, {}) for region in REGIONS), result]
    return "/".join(_percent(scores.get(metric)) for scores in groups)


def _percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.2f}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


if __name__ == "__main__":
    main()
