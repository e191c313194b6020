"""One conversation: its turns placed and summed, and then written as audio, RTTM, SegLST and training rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from phoasr.core import audio
from phoasr.core.errors import BadRow
from phoasr.core.licenses import strictest
from phoasr.core.rows import TIME_GRID, Row, Word, on_grid, stable_rank
from phoasr.core.text import SPEAKER_CHANGE, normalize
from phoasr.dataset_builders.conversations.clips import set_aside
from phoasr.dataset_builders.conversations.cutting import Piece, Sound, cut
from phoasr.dataset_builders.conversations.placing import place
from phoasr.dataset_builders.conversations.rooms import reverberate, room_responses
from phoasr.dataset_builders.conversations.rttm import Stretch, rttm_text
from phoasr.dataset_builders.conversations.settings import MixSettings
from phoasr.dataset_builders.conversations.timing import Timing
from phoasr.dataset_builders.conversations.turns import STEP_SAMPLES, Turn

ALONE = "no other speaker is left to talk to"

# Steps of silence before the first turn and after the last.
_EDGE = 15
# In dB: how much louder or softer than the others a speaker may be.
_LEVEL_SPREAD = 3.0
# A row has these where all its turns agree on them.
_SHARED = ("language", "split", "speaker", "channel", "gender", "age", "region", "province")
# From the least trusted.
_ORIGINS = ("synthetic", "model", "captions", "source")


@dataclass(frozen=True)
class Conversation:
    """`starts` are in steps of the grid."""

    id: str
    turns: Sequence[Turn]
    starts: list[int]
    samples: NDArray[np.int16]

    @classmethod
    def mix(
        cls, id: str, turns: Sequence[Turn], timing: Timing, settings: MixSettings, rng: np.random.Generator
    ) -> Self:
        speakers, lengths = [turn.speaker for turn in turns], [turn.length for turn in turns]
        starts = [_EDGE + start for start in place(speakers, lengths, timing, settings, rng)]
        gains = {speaker: 10 ** (rng.uniform(-1, 1) * _LEVEL_SPREAD / 20) for speaker in dict.fromkeys(speakers)}
        responses = room_responses(list(gains), rng) if rng.random() < settings.rooms else {}
        mixed = np.zeros((max(np.add(starts, lengths)) + _EDGE) * STEP_SAMPLES, np.float32)
        for turn, start in zip(turns, starts, strict=True):
            heard = reverberate(turn.samples, responses[turn.speaker]) if responses else turn.samples
            part = mixed[start * STEP_SAMPLES :][: len(heard)]
            part += heard[: len(part)] * np.float32(gains[turn.speaker])
        # This lowers the whole conversation if its peak would clip.
        return cls(id, turns, starts, audio.to_pcm(audio.apply_gain(mixed, 0)))

    def stretches(self) -> list[Stretch]:
        return [
            Stretch(_seconds(start), _seconds(start + turn.length), turn.speaker)
            for turn, start in zip(self.turns, self.starts, strict=True)
        ]

    def whole_files(self) -> dict[str, bytes]:
        """By their suffixes."""
        stretches = self.stretches()
        segments = [
            {"session_id": self.id, "speaker": speaker, "start_time": start, "end_time": end}
            | {"words": turn.row["text"], "clip": turn.row["id"]}
            for (start, end, speaker), turn in zip(stretches, self.turns, strict=True)
        ]
        return {
            ".flac": audio.encode_flac(self.samples),
            ".rttm": rttm_text(self.id, stretches).encode(),
            ".seglst.json": json.dumps(segments, ensure_ascii=False, indent=1).encode(),
        }

    def rows(self, max_seconds: float) -> list[Row]:
        """Training rows, whose `audio` is FLAC. Overlapping turns are written whole, in the order of their starts."""
        longest = round(max_seconds / TIME_GRID)
        rows = []
        for number, piece in enumerate(cut(self._sounds(), longest, len(self.samples) // STEP_SAMPLES), 1):
            row = self._row(piece) | {"id": f"{self.id}-{number:03}"}
            if piece.end - piece.start > longest:
                row["rejected"] = f"mix: no moment between words to cut at ({row['duration']:g} s)"
            else:
                row["audio"] = audio.encode_flac(self.samples[piece.start * STEP_SAMPLES : piece.end * STEP_SAMPLES])
            rows.append(row)
        return rows

    def _sounds(self) -> list[Sound]:
        sounds = []
        for number, (turn, start) in enumerate(zip(self.turns, self.starts, strict=True)):
            spans = turn.spans or [(0, turn.length)]
            for word, (first, last) in enumerate(spans):
                # The first and the last word stand for all the sound at their turn's edges.
                inside = word + 1 < len(spans)
                sounds.append(
                    Sound(start + first * bool(word), start + (last if inside else turn.length), number, word, inside)
                )
        return sounds

    def _row(self, piece: Piece) -> Row:
        sources: list[Row] = []
        written, spoken, words = [], [], []
        for number, sounds in groupby(sorted(piece.sounds, key=attrgetter("turn", "word")), attrgetter("turn")):
            turn = self.turns[number]
            own = self._words(number, [sound.word for sound in sounds], piece.start) if turn.spans else []
            is_whole = len(own) == len(turn.spans)
            text = turn.row["text"] if is_whole else " ".join(word["word"] for word in own)
            change = [SPEAKER_CHANGE] if sources and sources[-1]["speaker"] != turn.speaker else []
            written += [*change, text]
            spoken += [*change, (is_whole and turn.row["spoken_text"]) or normalize(text, turn.row["language"])]
            words += own
            sources.append(turn.row)
        shared = {name: sources[0][name] for name in _SHARED if len({source[name] for source in sources}) == 1}
        return shared | {
            "recording": self.id,
            "offset": _seconds(piece.start),
            "duration": _seconds(piece.end - piece.start),
            "license": strictest(source["license"] for source in sources),
            "text_origin": min((source["text_origin"] or "source" for source in sources), key=_ORIGINS.index),
            "text": " ".join(written),
            "spoken_text": " ".join(spoken),
            "words": words if all(source["words"] for source in sources) else None,
        }

    def _words(self, number: int, places: list[int], origin: int) -> list[Word]:
        turn, shift = self.turns[number], self.starts[number] - origin
        written = turn.row["text"].split()
        return [
            Word(
                word=written[place],
                start=_seconds(shift + turn.spans[place][0]),
                end=_seconds(shift + turn.spans[place][1]),
                score=turn.row["words"][place]["score"],
                speaker=turn.speaker,
            )
            for place in places
        ]


@dataclass(frozen=True)
class Mixer:
    timing: Timing
    settings: MixSettings
    seed: int

    def __call__(self, id: str, clips: list[Row]) -> tuple[dict[str, bytes], list[Row]]:
        """A conversation's files by their paths, and its rows, among them the clips that could not be used."""
        turns, rejects = [], []
        for clip in clips:
            try:
                turns.append(Turn.of(clip))
            except BadRow as reason:
                rejects.append(set_aside(clip, str(reason)))
        if len({turn.speaker for turn in turns}) < 2:
            return {}, rejects + [set_aside(turn.row, ALONE) for turn in turns]
        rng = np.random.default_rng(stable_rank(self.seed, id))
        conversation = Conversation.mix(id, turns, self.timing, self.settings, rng)
        files = {f"conversations/{id}{suffix}": content for suffix, content in conversation.whole_files().items()}
        rows = conversation.rows(self.settings.max_seconds)
        for row in rows:
            if "audio" in row:
                name = f"clips/{row['id']}.flac"
                files[name], row["audio"] = row["audio"], name
        return files, rows + rejects


def _seconds(steps: int) -> float:
    return on_grid(steps * TIME_GRID)
