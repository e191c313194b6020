"""`phoasr converse`."""

import argparse
from typing import Any

from phoasr.commands.recipe_options import add_recipe_options, recipe_options
from phoasr.dataset_builders.conversations.settings import STAGES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stage", nargs="?", choices=list(STAGES), help="one stage alone (default: all three)")
    parser.add_argument(
        "source", nargs="?", metavar="SOURCE", help="for mix, real clips with speakers; for speak, a file of scripts"
    )
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="a new folder or an earlier run; it becomes a source"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="decides every draw (default: 0)")
    parser.add_argument("--conversations", type=int, metavar="N", help="how many to write, or to mix from real clips")
    parser.add_argument(
        "--model", action="append", metavar="ID", help="a language model to write with; repeat it for several"
    )
    parser.add_argument("--url", help="their OpenAI-compatible endpoint; the key is read from OPENAI_API_KEY")
    parser.add_argument("--rttm", action="append", metavar="FILE|DIR", help="real conversations to fit the gaps on")
    add_recipe_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from phoasr.conversing import converse

    options = recipe_options(arguments)
    shorthands = {
        "write.conversations": arguments.conversations,
        "mix.conversations": arguments.conversations,
        "write.models": arguments.model,
        "write.url": arguments.url,
        "mix.rttm": arguments.rttm,
    }
    options["settings"] |= {key: value for key, value in shorthands.items() if value is not None}
    made = converse(arguments.out, arguments.stage, arguments.source, seed=arguments.seed, **options)
    print("\n".join(_described(made, arguments.out)))


def _described(made: dict[str, Any], out: str) -> list[str]:
    lines = [
        f"{model} wrote {work.scripts:,} scripts, for {work.prompt_tokens:,} tokens in and {work.reply_tokens:,} out."
        for model, work in made.get("write", {}).items()
    ]
    if spoken := made.get("speak"):
        lines.append(
            "{kept:,} of the {turns:,} spoken turns of {scripts:,} scripts passed their checks.".format(**spoken)
        )
    if "mix" not in made:
        return [*lines, f"Next: phoasr converse {'mix' if spoken else 'speak'} --out {out}, with the same recipe."]
    lines += [
        f"{split}: {one.conversations:,} conversations, cut into {one.rows:,} rows ({one.hours:,.3f} hours)."
        for split, one in made["mix"].splits.items()
    ]
    return [*lines, f"{out} is a source. For a dataset to train on: phoasr build {out} --out DIR"]
