"""Makes the demo's synthetic sample: sentences written for this project, spoken by three Piper voices.

Needs `pip install piper-tts`. Run it from the checkout: `python demo/make_sample.py`.
"""

import json
import re
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from phoasr import normalize
from phoasr.core.audio import SAMPLE_RATE, resample

FOLDER = Path(__file__).with_name("sample")
VOICES = {
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium": "female",
    "en/en_US/john/medium/en_US-john-medium": "male",
    "en/en_GB/cori/high/en_GB-cori-high": "female",
}
SENTENCES = """\
The ferry leaves at 7:30 and carries 240 passengers.
We planted 12 mango trees behind the school.
A bowl of noodles costs $3 at the corner stall.
Did the rain really last for 9 days?
The old bridge was finished in 1902.
About 45% of the rice is sold abroad.
Please bring 6 eggs, some flour and a lemon.
The library opens again on Monday morning.
Our train stopped for 25 minutes near the coast.
How many chairs do we need for the wedding?
The river rose by 2.5 meters overnight.
She finished 3rd in the long jump.
The market has 180 stalls, and most of them sell fruit.
Turn left at the bakery, then walk straight on.
My grandfather repaired bicycles for 40 years.
The museum welcomed 25,000 visitors last summer.
Is there any tea left in the blue pot?
Room 14 has the best view of the harbor.
The recipe takes 35 minutes from start to finish.
Fog covered the valley until late in the morning.
They moved to the city in 2015.
A ticket for children costs only $8.
Why does the kettle whistle so loudly?
The lighthouse has 96 narrow steps.
We counted 17 boats in the bay, all painted green.
Coffee prices fell by 10% this spring.
The night bus runs every 20 minutes.
Keep the windows closed when the wind is strong.
The choir has 32 singers and one drummer.
Can you call me back after lunch?
This path climbs 600 meters through the pine forest.
The parcel arrived 4 days earlier than promised.
Salt, pepper and lime make a simple sauce.
The factory makes 1,500 lanterns every week.
Where did you leave the garden keys?
The lesson begins at 9:15 in the small hall.
Only 5 of the kittens have found a home.
The storm passed, and the fishermen went out again.
Her first book had 210 pages.
The village well is almost 80 years old.
We shared 2 baskets of oranges with the neighbors.
The last lamp went out just before dawn.
""".splitlines()
WRONG_TRANSCRIPT = "The farmer sold 11 goats at the autumn fair."


def speak(voice: PiperVoice, sentence: str) -> np.ndarray:
    speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(normalize(sentence, "en"))])
    return np.pad(resample(speech * 0.8, voice.config.sample_rate), SAMPLE_RATE // 4)


def transcript(number: int, sentence: str) -> str | None:
    """Most are whole, some lack case and marks, two are missing and one is wrong."""
    if number == 4:
        return WRONG_TRANSCRIPT
    if number in (13, 27):
        return None
    return re.sub(r"[,.?](?=\s|$)", "", sentence.lower()) if number % 4 == 2 else sentence


def main() -> None:
    (FOLDER / "clips").mkdir(parents=True, exist_ok=True)
    rows = []
    for turn, (path, gender) in enumerate(VOICES.items()):
        model, config = (hf_hub_download("rhasspy/piper-voices", path + end) for end in (".onnx", ".onnx.json"))
        voice = PiperVoice.load(model, config)
        for number in range(turn, len(SENTENCES), len(VOICES)):
            name = f"clips/{number:02}.opus"
            soundfile.write(FOLDER / name, speak(voice, SENTENCES[number]), SAMPLE_RATE, "OPUS", format="OGG")
            text = transcript(number, SENTENCES[number])
            rows.append({"audio": name, "text": text, "speaker": Path(path).name, "gender": gender})
    soundfile.write(FOLDER / "clips/silent.flac", np.zeros(2 * SAMPLE_RATE), SAMPLE_RATE)
    (FOLDER / "clips/broken.wav").write_bytes(b"RIFF, and then nothing that a decoder could use")
    rows += [
        {"audio": "clips/silent.flac", "text": "Nobody speaks in this clip."},
        {"audio": "clips/broken.wav", "text": "This file cannot be decoded."},
    ]
    common = {"language": "en", "license": "apache-2.0", "channel": "synthetic (Piper)"}
    lines = (json.dumps(row | common) + "\n" for row in sorted(rows, key=lambda row: row["audio"]))
    (FOLDER / "synthetic-sample.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
