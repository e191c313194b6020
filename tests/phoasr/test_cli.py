import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import phoasr
from phoasr.cli import COMMANDS, main

ROOT = Path(__file__).parents[2]


def test_help_imports_nothing_heavy():
    trace = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "phoasr", "--help"], capture_output=True, text=True
    )
    assert "build" in trace.stdout
    assert not {line.rpartition("|")[2].strip() for line in trace.stderr.splitlines()} & {"numpy", "torch", "pyarrow"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_explains_itself(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    assert stop.value.code == 0
    assert f"usage: phoasr {command}" in capsys.readouterr().out


def test_an_error_is_a_message(tmp_path):
    with pytest.raises(SystemExit, match=r"^phoasr: .*gone\.jsonl"):
        main(["build", str(tmp_path / "gone.jsonl"), "--recipe", "light", "--out", str(tmp_path / "out")])


@pytest.mark.parametrize("name", phoasr.__all__)
def test_every_public_name_is_there(name):
    assert callable(getattr(phoasr, name))


def test_every_package_is_installed():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join([package, *file.parent.relative_to(ROOT / folder).parts])
        for package, folder in settings["package-dir"].items()
        for file in (ROOT / folder).rglob("__init__.py")
    }
    assert found == set(settings["packages"])
