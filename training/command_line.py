"""Turns a trainer's settings into its script's options."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import Any, get_origin

import psutil

from phoasr.core.errors import PhoasrError
from phoasr.core.exits import plain_errors
from phoasr.training.settings import CONFIGS, Settings


def run_script(train: Callable[..., Mapping[str, Any]], settings: type[Settings]) -> None:
    """Call `train` with the command line's settings, and print its result as JSON."""
    options = vars(parser_for(settings).parse_args())
    if "mix" in options:
        options["mix"] = dict(pair.rpartition("=")[::2] for pair in options["mix"])
    _restore_threads()
    with plain_errors():
        result = train(**options)
        if int(os.environ.get("RANK", 0)) == 0:
            print(json.dumps(result, indent=2, ensure_ascii=False))


def launch(script: str, **options: Any) -> None:
    """Run a training script through `accelerate launch`, and so on every GPU. Its output goes to stderr."""
    arguments = [_option(name, value) for name, value in options.items() if value is not None]
    command = [sys.executable, "-m", "accelerate.commands.launch", "--quiet", "-m", f"phoasr.training.{script}"]
    if subprocess.run([*command, *arguments], stdout=2, check=False).returncode:
        raise PhoasrError(f"Training in {options['out']} failed; the cause is above. Run the same command to go on.")


def parser_for(settings: type[Settings]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=settings.__doc__, argument_default=argparse.SUPPRESS)
    shipped = ", ".join(sorted(file.stem for file in CONFIGS.glob("*.yaml")))
    parser.add_argument("--config", help=f"A YAML file of these settings, or one of {shipped}.")
    for name, field in settings.model_fields.items():
        default = f" Default: {field.default}." if field.default and not field.is_required() else ""
        kind: dict[str, Any] = {}
        if field.annotation is bool:
            kind = {"action": argparse.BooleanOptionalAction}
        elif get_origin(field.annotation) in (list, dict):
            kind = {"action": "extend", "nargs": "+"}
        parser.add_argument(f"--{name.replace('_', '-')}", help=f"{field.description}{default}", **kind)
    return parser


def _option(name: str, value: Any) -> str:
    name = name.replace("_", "-")
    return f"--{name}" if value is True else f"--no-{name}" if value is False else f"--{name}={value}"


def _restore_threads() -> None:
    """`accelerate launch` limits a script to one thread unless told otherwise, which idles a CPU's other cores."""
    launcher = psutil.Process().parent()
    if not launcher or "ACCELERATE_MIXED_PRECISION" not in os.environ or int(os.environ.get("WORLD_SIZE", 1)) > 1:
        return
    if "OMP_NUM_THREADS" not in launcher.environ() and "threads" not in " ".join(launcher.cmdline()):
        os.environ.pop("OMP_NUM_THREADS", None)
