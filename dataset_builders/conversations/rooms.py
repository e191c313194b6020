"""A simulated room, with a place for each speaker and one microphone."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import import_extra

# In metres, from a small office to a classroom, and in seconds for sound to fall by 60 dB.
_SMALLEST, _LARGEST = (3.0, 3.0, 2.4), (9.0, 7.0, 3.4)
_REVERBERATION = (0.2, 0.6)
_FROM_WALLS, _HEIGHTS = 0.5, (0.8, 1.7)


def acoustics() -> ModuleType:
    return import_extra("pyroomacoustics", "rooms")


def room_responses(speakers: Sequence[str], rng: np.random.Generator) -> dict[str, Samples]:
    """Each starts with the direct sound, so that word times hold, and leaves the level about as it was."""
    library = acoustics()
    size = rng.uniform(_SMALLEST, _LARGEST)
    absorption, order = library.inverse_sabine(rng.uniform(*_REVERBERATION), size)
    room = library.ShoeBox(size, SAMPLE_RATE, materials=library.Material(absorption), max_order=order)
    lowest, highest = (_FROM_WALLS, _FROM_WALLS, _HEIGHTS[0]), (*(size[:2] - _FROM_WALLS), _HEIGHTS[1])
    microphone, *places = rng.uniform(lowest, highest, (len(speakers) + 1, 3))
    room.add_microphone(microphone)
    for place in places:
        room.add_source(place)
    room.compute_rir()
    responses = {}
    for speaker, place, response in zip(speakers, places, room.rir[0], strict=True):
        # The library centres a filter of `frac_delay_length` samples on each arrival, and so comes half of it late.
        arrival = np.linalg.norm(place - microphone) / room.c * SAMPLE_RATE
        heard = response[int(arrival) + library.constants.get("frac_delay_length") // 2 - 2 :]
        responses[speaker] = (heard / np.linalg.norm(heard)).astype(np.float32)
    return responses


def reverberate(samples: Samples, response: Samples) -> Samples:
    from scipy.signal import oaconvolve

    return oaconvolve(samples, response)
