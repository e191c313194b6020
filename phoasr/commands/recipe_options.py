"""The options that `build`, `step` and `converse` share."""

import argparse
from typing import Any

from phoasr.recipes import DEFAULT_RECIPE, parse_assignments, recipe_names


def add_recipe_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recipe",
        default=DEFAULT_RECIPE,
        metavar="NAME|FILE",
        help=f"{', '.join(recipe_names())} or a YAML file (default: %(default)s)",
    )
    parser.add_argument("--language", help="the language of the speech, such as vi or en (default: vi)")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="STEP.KEY=VALUE",
        help="change a setting of the recipe; sources.NAME.STEP.KEY changes it for one source",
    )
    sources = parser.add_argument_group("every source", "For one source, use --set sources.NAME.KEY=VALUE.")
    sources.add_argument("--limit", type=int, metavar="ROWS", help="read only the first rows")
    sources.add_argument("--license", metavar="ID", help="the licence where it is unknown, such as cc-by-4.0")
    sources.add_argument(
        "--column", action="append", default=[], metavar="OURS=THEIRS", help="name a column, as in text=sentence"
    )
    sources.add_argument(
        "--allow-outside", action="store_true", help="let files outside a manifest's folder be published"
    )
    sources.add_argument("--local-only", action="store_true", help="never upload these rows")


def recipe_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `build`, `run_step` and `converse`."""
    flags = {key: getattr(arguments, key) for key in ("license", "allow_outside", "local_only")}
    settings = {f"source.{key}": value for key, value in flags.items() if value}
    settings |= {
        f"source.columns.{ours}": theirs for ours, _, theirs in (each.partition("=") for each in arguments.column)
    }
    return {
        "recipe": arguments.recipe,
        "language": arguments.language,
        "limit": arguments.limit,
        "settings": settings | parse_assignments(arguments.set),
    }
