"""The stage `speak`: voices say the scripts' turns, which then pass through `verify` and `align`."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from phoasr.conversing.run import SPOKEN_BUILD, Run, kept_any, rejects_of
from phoasr.core import audio
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.licenses import strictest
from phoasr.core.models.checkpoints import model_commit
from phoasr.core.models.voices import Engine, Voice
from phoasr.core.progress import progress
from phoasr.core.rows import Row, digest, stable_rank
from phoasr.core.text import normalize
from phoasr.dataset_builders import open_source
from phoasr.dataset_builders.conversations.casting import cast, voice_bank
from phoasr.dataset_builders.conversations.folder import SCRIPTS_FILE, Products
from phoasr.dataset_builders.conversations.scripts import Script, read_scripts
from phoasr.dataset_builders.conversations.settings import SpeakSettings
from phoasr.dataset_builders.ledger import Ledger
from phoasr.dataset_builders.opening import slug

_TURNS_FILE = "turns/metadata.jsonl"
# A longer turn is said in parts. This many take about 15 s, and suit every engine.
_MOST_CHARACTERS, _LONG_WORD = 220, 20
# The text stays as it was written, and a turn that is too long is set aside, not cut.
_CHECKING = {"segment.enabled": False, "expand.digits": False}


class Speaking:
    def __init__(self, run: Run, source: str | Path | None, alone: bool) -> None:
        self.run, self.settings = run, run.recipe.speak
        self.file = Path(source).expanduser() if source else run.folder.path / SCRIPTS_FILE
        self.language = self._written_language() if alone else run.script_language
        self.engine = _engine(self.settings, self.language)
        self.bank = open_source(self.settings.bank, language=self.language) if self.settings.bank else None
        for step in run.recipe.steps(None, ("verify", "align")).values():
            for model in step.models():
                model_commit(model)

    def __call__(self) -> dict[str, int]:
        """Returns how many turns were spoken, and how many of those passed."""
        folder = self.run.folder
        if not self.file.is_file():
            raise PhoasrError(f"{self.file} is missing. Run `phoasr converse write` first, or name a file of scripts.")
        state, products = folder.journal("state"), Products(folder, "speak")
        rejects: list[Row] = []
        scripts = list(self._scripts(rejects))
        if not scripts:
            folder.set_aside("speak", rejects, f"{self.file.name} has no script that can be spoken.")
        with folder.scratch() as scratch:
            voices = self._voices(scratch)
            state.remove("spoken")
            ids = list(self._speak_all(scripts, voices, products, rejects))
        if not ids:
            folder.set_aside("speak", rejects, "No script could be spoken with these voices.")
        products.keep_only(ids)
        folder.write_rows(_TURNS_FILE, (row for id in ids for row in products.rows(id)))
        build = self.run.build(folder.path / _TURNS_FILE, SPOKEN_BUILD, _CHECKING, whole=True)
        garbled = rejects_of(build)
        failure = "No spoken turn passed its checks. See that the voices and the recipe's models know the language."
        folder.set_aside("speak", rejects + garbled, None if kept_any(build) else failure)
        cloned = f", cloned from {self.bank.credit or self.bank.name}" if self.bank else ""
        local_only = bool(self.bank and self.bank.local_only)
        state.put("spoken", {"credit": f"Synthetic voices by {self.engine.title}{cloned}", "local_only": local_only})
        turns = sum(len(products.rows(id)) for id in ids)
        return {"scripts": len(ids), "turns": turns, "kept": turns - len(garbled)}

    def _written_language(self) -> str:
        """The first script's, unless the user has named one."""
        usual = self.run.script_language
        if self.run.options["language"] or not self.file.is_file():
            return usual
        scripts = (script for _, script in read_scripts(self.file, usual) if isinstance(script, Script))
        return next((script.language for script in scripts if script.language), usual)

    def _scripts(self, rejects: list[Row]) -> Iterator[Script]:
        """Those that can be spoken, with ids that are distinct and safe as names of files."""
        taken = Ledger()
        for id, script in read_scripts(self.file, self.language):
            if isinstance(script, Script) and script.language == self.language:
                yield script.model_copy(update={"id": taken.unique(slug(id))})
            else:
                reason = script if isinstance(script, BadRow) else f"another language than {self.language}"
                rejects.append({"id": id, "rejected": f"speak: {reason}"})

    def _voices(self, scratch: Path) -> list[Voice]:
        """With distinct names, since a name is all that tells a conversation's speakers apart."""
        voices = voice_bank(self.bank, self.settings.bank_sources, scratch) if self.bank else self.engine.voices()
        taken = Ledger()
        return [replace(voice, name=taken.unique(voice.name)) for voice in voices]

    def _speak_all(
        self, scripts: Sequence[Script], voices: Sequence[Voice], products: Products, rejects: list[Row]
    ) -> Iterator[str]:
        """The id of each script that has been spoken."""
        for script in progress(scripts, "speaking", unit="scripts"):
            try:
                self._speak(script, cast(script, voices, self.run.seed), products)
                yield script.id
            except BadRow as reason:
                rejects.append({"id": script.id, "rejected": f"speak: {reason}"})

    def _speak(self, script: Script, voices: dict[str, Voice], products: Products) -> None:
        parts = [(turn.speaker, part) for turn in script.turns for part in in_parts(turn.text)]
        chosen = {name: asdict(voice) | {"origin": Path(voice.origin).name} for name, voice in voices.items()}
        key = digest(script.writer, parts, chosen, self.engine.title, self.settings.model, self.run.seed)
        if products.has(script.id, key):
            return
        said = {}
        for name, voice in voices.items():
            texts = [normalize(text, self.language) for speaker, text in parts if speaker == name]
            seed = stable_rank(self.run.seed, f"{script.id} {name}") % 2**31
            said[name] = iter(self.engine.speak(voice, texts, self.language, seed))
        files, rows = {}, []
        for number, (name, text) in enumerate(parts, 1):
            row = self._row(script, voices[name]) | {"id": f"{script.id}-{number:04}", "text": text}
            rows.append(row | {"audio": f"{row['id']}.flac"})
            files[f"turns/{row['id']}.flac"] = audio.encode_flac(audio.apply_gain(next(said[name]), 0))
        products.save(script.id, key, files, rows)

    def _row(self, script: Script, voice: Voice) -> dict[str, Any]:
        return {
            "recording": script.id,
            "language": self.language,
            "split": "train",
            "text_origin": "synthetic",
            "channel": script.writer,
            "speaker": voice.name,
            "gender": voice.gender,
            "license": strictest([voice.license, self.engine.license]),
        }


def _engine(settings: SpeakSettings, language: str) -> Engine:
    if settings.engine == "vieneu":
        from phoasr.core.models.voices.vieneu import VieNeu

        return VieNeu(settings.model, language, settings.remote_code)
    if settings.engine == "xtts":
        from phoasr.core.models.voices.xtts import Xtts, check_language

        check_language(language)
        if not settings.bank:
            raise PhoasrError("XTTS-v2 clones voices, so it needs a dataset of them: --set speak.bank=DATASET.")
        return Xtts(settings.model)
    from phoasr.core.models.voices.piper import USUAL_VOICES, Piper

    if settings.bank:
        raise PhoasrError("Piper has fixed voices and clones none. Leave out speak.bank, or change speak.engine.")
    voices = [
        Voice(Path(own.name).name, own.gender, own.age, own.license, own.name, own.speaker) for own in settings.voices
    ] or USUAL_VOICES.get(language, [])
    if len(voices) < 2:
        raise PhoasrError(
            f"Piper needs two voices or more for the language {language}. Name them in speak.voices"
            + (", or set speak.engine=vieneu." if language == "vi" else ".")
        )
    return Piper(voices, language)


def in_parts(text: str) -> list[str]:
    """A turn in as few parts as fit, cut between sentences, or between the words of one that is too long."""
    parts: list[str] = []
    for sentence in re.split(r"(?<=[.?!])\s(?=\W?\w)", text):
        # Even lines, so that no last word is left alone.
        width = len(sentence) // math.ceil(len(sentence) / _MOST_CHARACTERS) + _LONG_WORD
        for line in textwrap.wrap(sentence, width, break_long_words=False, break_on_hyphens=False):
            if parts and len(parts[-1]) + len(line) < _MOST_CHARACTERS:
                parts[-1] += f" {line}"
            else:
                parts.append(line)
    return parts
