"""Tells a call, with one person in each audio channel, from ordinary stereo."""

from dataclasses import dataclass, replace

import numpy as np

from phoasr.core import audio
from phoasr.core.audio import Samples
from phoasr.core.segmenting.activity import Activity, Mask, listen, nearby_max, without_short_runs
from phoasr.core.segmenting.recording import Recording

# In frames: how long a side must be heard alone, and how late the other may repeat it.
_ALONE, _DELAY = 12, 6
# In dB: the least by which each side leads when it speaks, and the least that both leads add up to.
_LEAD, _SEPARATION = 2, 12
# In dB: a side that is this far below the other is taken for crosstalk, however well they are separated.
_CROSSTALK = 20
# Where more than this share of the speech is as loud on one side as on the other, it comes from the middle.
_IN_THE_MIDDLE = 0.4


@dataclass(frozen=True)
class Side:
    """One person's channel of a call, or the whole of any other recording."""

    recording: Recording
    activity: Activity


def call_sides(recording: Recording) -> list[Side]:
    """The two sides of a call, without each other's crosstalk; none for any other recording."""
    if recording.channels != 2 or not _may_be_a_call(recording):
        return []
    parts = [replace(recording, channel=channel, channels=1) for channel in range(2)]
    left, right = heard = [listen(part) for part in parts]
    # Music can be as one-sided as a call, so now only speech counts.
    ahead = [_ahead(left.levels, right.levels), _ahead(right.levels, left.levels)]
    leads = [_lead(margin, _is_loud(side.levels) & side.speech) for side, margin in zip(heard, ahead, strict=True)]
    if not _are_apart(leads) or _from_the_middle(left, right) > _IN_THE_MIDDLE:
        return []
    sides = []
    for own, other in ((0, 1), (1, 0)):
        if not without_short_runs(heard[own].speech & (ahead[own] >= _LEAD), _ALONE).any():
            return []
        # Halfway between what this side shows when it speaks, and when the other does.
        limit = max(-_CROSSTALK, (min(leads[own], _CROSSTALK) - leads[other]) / 2)
        sides.append(Side(parts[own], Activity.of(heard[own].levels, heard[own].speech & (ahead[own] >= limit))))
    return sides


def _may_be_a_call(recording: Recording) -> bool:
    """A test of levels alone, which settles most stereo at the cost of decoding it."""
    blocks = [[audio.window_levels(channel, recording.rate) for channel in block.T] for block in recording.blocks()]
    levels = [np.concatenate(channel) for channel in zip(*blocks, strict=True)]
    if not levels or len(levels[0]) < 2 * _ALONE:
        return False
    return _are_apart([_lead(_ahead(own, other), _is_loud(own)) for own, other in (levels, levels[::-1])])


def _ahead(own: Samples, other: Samples) -> Samples:
    return nearby_max(own, 2) - nearby_max(other, _DELAY)


def _is_loud(levels: Samples) -> Mask:
    """The steady noise of a dead side is not."""
    levels = nearby_max(levels, 2)
    return (levels > 12 - nearby_max(-levels, 50)) & (levels > np.quantile(levels, 0.995) - 20)


def _lead(ahead: Samples, is_heard: Mask) -> float:
    """By how much a side is louder than the other when it speaks."""
    margins = np.sort(ahead[is_heard])
    count = max(_ALONE, len(margins) // 200)
    return float(margins[-count]) if len(margins) >= count else 0.0


def _are_apart(leads: list[float]) -> bool:
    return min(leads) >= _LEAD and sum(leads) >= _SEPARATION


def _from_the_middle(left: Activity, right: Activity) -> float:
    is_speech = (left.speech & _is_loud(left.levels)) | (right.speech & _is_loud(right.levels))
    return float(np.mean(np.abs(left.levels - right.levels)[is_speech] < _LEAD))
