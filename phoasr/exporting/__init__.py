"""Writes a dataset or a model in another tool's format."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from phoasr.core.errors import PhoasrError
from phoasr.exporting.clips import Clip, write_clips
from phoasr.exporting.manifests import write_lhotse, write_ljspeech, write_nemo
from phoasr.exporting.timings import write_textgrids, write_whisperx

_WRITERS: dict[str, Callable[[Iterable[Clip], Path], None]] = {
    "nemo": write_nemo,
    "lhotse": write_lhotse,
    "textgrid": write_textgrids,
    "whisperx": write_whisperx,
    "ljspeech": write_ljspeech,
}
FORMATS = (*_WRITERS, "ctranslate2")


def export(
    name: str | Path,
    out: str | Path,
    format: str,
    *,
    config: str | None = None,
    split: str | None = None,
    quantization: str | None = None,
) -> Path:
    """Export a build or a Hub dataset (`org/name@revision`), or for `ctranslate2` a Whisper model, to a new folder."""
    if format not in FORMATS:
        raise PhoasrError(f"There is no format {format!r}. Choose from: {', '.join(FORMATS)}.")
    if (config or split) if format == "ctranslate2" else quantization:
        raise PhoasrError("--config and --split are for datasets, and --quantization is for ctranslate2.")
    with _new_folder(Path(out).expanduser().resolve()) as folder:
        if format == "ctranslate2":
            from phoasr.exporting.ctranslate import write_ctranslate2

            write_ctranslate2(str(name), folder, quantization or "float16")
        else:
            _WRITERS[format](write_clips(name, folder, config, split, as_ljspeech=format == "ljspeech"), folder)
    return folder


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """An empty folder, which a failed export leaves empty, so that half an export is never taken for a whole."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PhoasrError(f"{folder} exists and is not an empty folder. An export never overwrites; name a new one.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    except BaseException:
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise
