"""Word-timed clips in which each speaker is a tone, so that a mixture shows who sounds when."""

import json

import numpy as np
import soundfile

from phoasr.core.audio import SAMPLE_RATE
from phoasr.core.files import read_jsonl

LEAD, WORD, GAP = 0.5, 0.3, 0.1


def pitch(speaker):
    """Speakers are called `s0`, `s1` and so on."""
    return 400 + 500 * int(speaker[1:])


def write_tones(folder, speakers=3, each=8, words=5, columns=lambda speaker, number: {}):
    """A manifest of clips with half a second of silence on either side."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for speaker, number in ((f"s{speaker}", number) for speaker in range(speakers) for number in range(each)):
        count = words + number % 4
        starts = [round(LEAD + place * (WORD + GAP), 2) for place in range(count)]
        times = np.arange(round((starts[-1] + WORD + LEAD) * SAMPLE_RATE)) / SAMPLE_RATE
        sounding = np.any([(start <= times) & (times < start + WORD) for start in starts], axis=0)
        id = f"{speaker}-{number}"
        soundfile.write(folder / f"{id}.wav", 0.9 * sounding * np.sin(2 * np.pi * pitch(speaker) * times), SAMPLE_RATE)
        timed = [{"word": f"{id}-{n}", "start": start, "end": round(start + WORD, 2)} for n, start in enumerate(starts)]
        text = " ".join(word["word"] for word in timed)
        row = {"id": id, "audio": f"{id}.wav", "speaker": speaker, "text": text, "words": timed, "license": "cc0-1.0"}
        rows.append(row | columns(speaker, number))
    (folder / "manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / "manifest.jsonl"


def strength(samples, speaker, start, end):
    """The amplitude of a speaker's tone between two times."""
    part = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
    return 2 * abs(np.mean(part * np.exp(2j * np.pi * pitch(speaker) * np.arange(len(part)) / SAMPLE_RATE)))


def rows_in(folder, name="metadata.jsonl"):
    return list(read_jsonl(folder / name))


def contents(folder):
    """Every file that users see."""
    files = (file for file in folder.rglob("*") if file.is_file() and ".converse" not in file.parts)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
