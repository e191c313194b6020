"""Text, word times and subtitles for audio or video of any length. docs/transcribing.md describes the result."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from phoasr.core.audio import open_audio
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.transcription.formats import Transcription, render
from phoasr.transcription.jobs import Job, run_jobs
from phoasr.transcription.speech_model import language_code, load_speech_model, saved_language

__all__ = ["Transcription", "render", "transcribe", "transcribe_files"]


def transcribe(
    audio: str | os.PathLike[str],
    model: str | os.PathLike[str],
    *,
    language: str | None = None,
    word_times: bool = True,
) -> Transcription:
    """One file's `text`, `segments` and `words`, by a Whisper or CTC model from the Hub or a folder.

    `language` defaults to the one saved with the model, and else to Whisper's own guess.
    """
    ((_, result),) = transcribe_files({Path(audio).stem: Path(audio)}, model, language=language, word_times=word_times)
    if isinstance(result, BadRow):
        raise PhoasrError(f"Cannot transcribe {audio}: {result}.") from result
    return result


def transcribe_files(
    files: Mapping[str, Path], model: str | os.PathLike[str], *, language: str | None = None, word_times: bool = True
) -> Iterator[tuple[str, Transcription | BadRow]]:
    """For files by id, in order, each id with its transcription or the reason that it has none."""
    model = os.fspath(model)
    language = language_code(language) if language else saved_language(model)
    jobs = (Job(name, file, language, word_times) for name, file in files.items())
    for job in run_jobs(load_speech_model(model), jobs, sum(map(_seconds, files.values()))):
        yield job.id, job.error or job.transcription() | {"audio": str(job.audio)}


def _seconds(file: Path) -> float:
    try:
        with open_audio(file) as stream:
            return stream.seconds or 0.0
    except BadRow:
        return 0.0
