"""A run's folder: the best model at the top, and under `run/` what is needed to resume."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from phoasr.core.errors import PhoasrError
from phoasr.core.locks import locked
from phoasr.core.rows import Row


class RunFolder:
    """Every file appears whole or not at all, so a run may be killed at any moment."""

    def __init__(self, out: Path) -> None:
        self.out = out.expanduser()
        self.private = self.out / "run"
        self._identity = self.private / "settings.json"
        self._state = self.private / "state.pt"
        self._model_files = self.private / "model_files.json"
        self._result = self.private / "result.json"

    def refuse_other_files(self) -> None:
        if self._identity.exists() or not self.out.exists():
            return
        # A run that was killed as it began leaves only hidden files under `run/`.
        if not self.out.is_dir() or self._has_model() or any(self.private.glob("[!.]*")):
            raise PhoasrError(f"{self.out} holds files that are not a training run's. Choose another --out.")

    @contextmanager
    def claimed(self, identity: dict[str, Any]) -> Iterator[None]:
        """Hold the folder for the run that `identity` describes, unless it has another run's work."""
        self.private.mkdir(parents=True, exist_ok=True)
        with locked(self.private / ".lock", self.out):
            if self._state.exists() or self._has_model():
                before = json.loads(self._identity.read_bytes())
                if changed := [key for key in identity if identity[key] != before.get(key)]:
                    raise PhoasrError(
                        f"{self.out} holds a run that differs in {', '.join(changed)} (see {self._identity}). "
                        "Repeat its command to resume it, or choose another --out."
                    )
            self.write_text(self._identity, json.dumps(identity, indent=2, ensure_ascii=False))
            yield

    def state(self) -> dict[str, Any] | None:
        return torch.load(self._state, map_location="cpu", weights_only=True) if self._state.exists() else None

    def save_state(self, state: dict[str, Any]) -> None:
        with self._replacing(self._state) as partial, partial.open("wb") as file:
            torch.save(state, file)

    def save_model(self, save: Callable[[Path], None]) -> None:
        partial = self.private / ".model"
        shutil.rmtree(partial, ignore_errors=True)
        save(partial)
        names = sorted(file.name for file in partial.iterdir())
        self.write_text(self._model_files, json.dumps(names))
        for name in names:
            _move_whole(partial / name, self.out / name)
        partial.rmdir()

    def model_files(self) -> list[str]:
        """What this run saved. Anything else that has been put beside it is not for upload."""
        return json.loads(self._model_files.read_bytes())

    def save_set_aside(self, rows: list[Row]) -> None:
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        self.write_text(self.private / "set_aside.jsonl", "".join(lines))

    def result(self) -> dict[str, Any] | None:
        return json.loads(self._result.read_bytes()) if self._result.exists() else None

    def finish(self, result: dict[str, Any]) -> None:
        self.write_text(self._result, json.dumps(result, ensure_ascii=False))
        self._state.unlink(missing_ok=True)

    def write_text(self, file: Path, text: str) -> None:
        with self._replacing(file) as partial:
            partial.write_text(text, encoding="utf-8")

    def _has_model(self) -> bool:
        return any(file != self.private for file in self.out.iterdir())

    @contextmanager
    def _replacing(self, file: Path) -> Iterator[Path]:
        partial = self.private / ".partial"
        yield partial
        _move_whole(partial, file)


def _move_whole(partial: Path, file: Path) -> None:
    # After a power cut, a renamed file whose bytes never reached the disk would be empty.
    with partial.open("r+b") as written:
        os.fsync(written.fileno())
    partial.replace(file)
