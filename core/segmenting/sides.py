"""Tells a call, with one person in each audio channel, from ordinary stereo."""

from dataclasses import dataclass, replace

import numpy as np

from phoasr.core import audio
from phoasr.core.audio import Samples
from phoasr.core.segmenting.activity import Activity, listen, nearby_max
from phoasr.core.segmenting.recording import Recording

# In frames: how long a side must be heard alone, and how late the other may repeat it.
_ALONE, _DELAY = 12, 6
# In dB: the least by which each side leads when it speaks, and the least that both leads add up to.
_LEAD, _SEPARATION = 2, 12
# In dB: a side that is this far below the other is taken for crosstalk, however well they are separated.
_CROSSTALK = 20


@dataclass(frozen=True)
class Side:
    """One person's channel of a call, or the whole of any other recording."""

    recording: Recording
    activity: Activity


def call_sides(recording: Recording) -> list[Side]:
    """The two sides of a call, without each other's crosstalk; none for any other recording."""
    if recording.channels != 2:
        return []
    blocks = [[audio.window_levels(channel, recording.rate) for channel in block.T] for block in recording.blocks()]
    levels = [np.concatenate(channel) for channel in zip(*blocks, strict=True)]
    if not levels or len(levels[0]) < 2 * _ALONE:
        return []
    ahead = [nearby_max(own, 2) - nearby_max(other, _DELAY) for own, other in (levels, levels[::-1])]
    leads = [_lead(own, margin) for own, margin in zip(levels, ahead, strict=True)]
    if min(leads) < _LEAD or sum(leads) < _SEPARATION:
        return []
    sides = []
    for channel, other in ((0, 1), (1, 0)):
        part = replace(recording, channel=channel, channels=1)
        # Halfway between what this side shows when it speaks, and when the other does.
        limit = max(-_CROSSTALK, (min(leads[channel], _CROSSTALK) - leads[other]) / 2)
        sides.append(Side(part, listen(part, ignored=ahead[channel] < limit)))
    return sides if all(side.activity.speech.sum() >= _ALONE for side in sides) else []


def _lead(levels: Samples, ahead: Samples) -> float:
    """By how much a side is louder than the other when it speaks. The steady noise of a dead side does not count."""
    levels = nearby_max(levels, 2)
    floor = -nearby_max(-levels, 50)
    loud = np.sort(ahead[(levels > floor + 12) & (levels > np.quantile(levels, 0.995) - 20)])
    count = max(_ALONE, len(loud) // 200)
    return float(loud[-count]) if len(loud) >= count else 0.0
