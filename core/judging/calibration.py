"""Sets the judge's limit for a source, from decoys of the source's own transcripts."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from phoasr.core.audio import Samples
from phoasr.core.judging.decoys import spoil
from phoasr.core.judging.wording import Said
from phoasr.core.progress import progress

if TYPE_CHECKING:
    from phoasr.core.judging.judge import Judge, Verdict

# Fitted with whisper-small on Vietnamese, at the default shares.
SHIPPED_LIMIT = 7.5
FEWEST_CLIPS = 20
_LARGE_SOURCE_CLIPS = 100

# Of each kind. Every fourth one is held out, to measure the limit and not to set it.
_DECOYS, _DECOYS_A_CLIP = 1100, 10
# Transcripts this far over the shipped limit may pass once it is refitted, so they get decoys too.
_HEADROOM = 3.0
# A decoy whose first look is this far over the limit fails without being judged in full.
_CLEARLY_OVER = 1.0
# Rates this close differ by a decoy or two, which is no reason for a stricter limit.
_NOISE = 0.005
# Whisper readily ends at a whole clause. Where that lets cut transcripts pass, one of these is stricter with their ends
# alone, where a lower limit would cost right transcripts with rare words.
_END_PENALTIES = (0.0, 1.0, 2.0, 3.0)


@dataclass
class _Decoy:
    clip: int
    kind: str
    said: list[Said]
    held_out: bool
    score: float = math.inf
    verdict: "Verdict | None" = None

    def score_with(self, end_penalty: float) -> float:
        return self.verdict.score_with(end_penalty) if self.verdict else self.score


def calibrate(
    judge: "Judge", clips: Sequence[Samples], texts: Sequence[list[Said]], shares: Mapping[str, float], seed: int
) -> dict[str, Any] | None:
    """The limit that lets no more than its share of each kind of decoy pass, and what held-out decoys did under it.

    Nothing if the source is too small to tell, and no limit if the model cannot tell its transcripts from decoys.
    """
    if len(clips) < FEWEST_CLIPS:
        return None
    with progress(None, "verify: calibrating", total=4, unit="stages") as bar:
        verdicts = [verdict for (verdict,) in judge.verdicts(clips, [[said] for said in texts])]
        scores = [verdict.score for verdict in verdicts]
        # A weaker model or a harder language scores every transcript higher, so a large source starts from its best.
        start = max(SHIPPED_LIMIT, sorted(scores)[FEWEST_CLIPS - 1])
        if math.isinf(start) or (start > SHIPPED_LIMIT and len(clips) < _LARGE_SOURCE_CLIPS):
            return None
        bar.update()
        parents = [clip for clip, score in enumerate(scores) if score <= start + _HEADROOM]
        decoys = _make_decoys(texts, parents, list(shares), judge.language, seed)
        _look(judge, clips, texts, decoys, [verdict.background for verdict in verdicts])
        bar.update()

        fitting = [decoy for decoy in decoys if not decoy.held_out]
        limit, attained, end_penalty, judged_up_to = start, True, 0.0, -math.inf
        while limit > judged_up_to:
            _judge_close_ones(judge, clips, fitting, limit)
            judged_up_to = limit
            limit, attained, end_penalty = best_fit(fitting, verdicts, shares)
        bar.update()
        if start > SHIPPED_LIMIT and not attained:
            return {"clips": len(clips)}
        held_out = [one for one in decoys if one.held_out and verdicts[one.clip].score_with(end_penalty) <= limit]
        _judge_close_ones(replace(judge, end_penalty=end_penalty), clips, held_out, limit)
    passed = {kind: [decoy.score <= limit for decoy in held_out if decoy.kind == kind] for kind in shares}
    measured = {kind: {"passed": sum(own), "of": len(own)} for kind, own in passed.items() if own}
    return {"limit": limit, "end_penalty": end_penalty, "attained": attained, "clips": len(clips), "decoys": measured}


def fit_limit(decoys: Sequence[tuple[str, float, float]], shares: Mapping[str, float]) -> tuple[float, bool]:
    """The highest limit that keeps every kind within its share, from each decoy's kind, score and parent's score.

    A decoy of a wrong transcript fails for another fault than its own, so at each limit only those count whose parent
    passes it. Some faults cannot be heard at all. If no limit that keeps half of the parents attains the shares, the
    one that comes closest is returned with False.
    """
    kinds, scores, parents = map(np.array, zip(*decoys, strict=True))
    lowest = np.median(parents)
    limits = np.unique(np.append(scores[np.isfinite(scores) & (scores > lowest)] - 0.01, lowest))[::-1, None]
    excess = np.zeros(len(limits))
    for kind, share in shares.items():
        counted = parents[kinds == kind] <= limits
        passed, total = (counted & (scores[kinds == kind] <= limits)).sum(1), counted.sum(1)
        # When k of n pass, a new decoy passes with a chance of (k + 1) / (n + 1) on average.
        allowed = np.maximum(0, np.floor(share * (total + 1)) - 1)
        excess = np.maximum(excess, (passed - allowed) / (total + 1))
    attained = bool(excess.min() == 0)
    close_enough = excess <= (0 if attained else excess.min() + _NOISE)
    return round(float(limits[close_enough.argmax(), 0]), 2), attained


def best_fit(
    decoys: Sequence[_Decoy], parents: Sequence["Verdict"], shares: Mapping[str, float]
) -> tuple[float, bool, float]:
    """`fit_limit` with the end penalty under which most transcripts pass, and the least of such penalties."""
    fits = []
    for penalty in _END_PENALTIES:
        scores = [parent.score_with(penalty) for parent in parents]
        limit, attained = fit_limit([(one.kind, one.score_with(penalty), scores[one.clip]) for one in decoys], shares)
        fits.append((attained, sum(score <= limit for score in scores), -penalty, limit))
    attained, _, penalty, limit = max(fits)
    return limit, attained, abs(penalty)


def _make_decoys(
    texts: Sequence[list[Said]], parents: list[int], kinds: list[str], language: str, seed: int
) -> list[_Decoy]:
    rng = random.Random(seed)
    vocabulary = [word for said in texts for word, _ in said]
    decoys: dict[tuple[Any, ...], _Decoy] = {}
    for turn in range(min(_DECOYS_A_CLIP, math.ceil(_DECOYS / len(parents)))):
        for clip in parents:
            for kind in kinds:
                if words := spoil([word for word, _ in texts[clip]], kind, vocabulary, language, rng):
                    said = [Said(word, 0) for word in words]
                    decoys.setdefault((clip, kind, *words), _Decoy(clip, kind, said, (turn + clip) % 4 == 3))
    return list(decoys.values())


def _by_clip(decoys: list[_Decoy]) -> dict[int, list[_Decoy]]:
    groups: dict[int, list[_Decoy]] = {}
    for decoy in decoys:
        groups.setdefault(decoy.clip, []).append(decoy)
    return groups


def _look(
    judge: "Judge",
    clips: Sequence[Samples],
    texts: Sequence[list[Said]],
    decoys: list[_Decoy],
    backgrounds: list[float],
) -> None:
    groups = _by_clip(decoys)
    changed = [[decoy.said for decoy in own] for own in groups.values()]
    doubts = judge.first_doubts([clips[clip] for clip in groups], [texts[clip] for clip in groups], changed)
    for own, own_doubts in zip(groups.values(), doubts, strict=True):
        for decoy, doubt in zip(own, own_doubts, strict=True):
            decoy.score = doubt + backgrounds[decoy.clip]


def _judge_close_ones(judge: "Judge", clips: Sequence[Samples], decoys: list[_Decoy], limit: float) -> None:
    """Judge in full the decoys that might pass."""
    groups = _by_clip([decoy for decoy in decoys if not decoy.verdict and decoy.score <= limit + _CLEARLY_OVER])
    verdicts = judge.verdicts(
        [clips[clip] for clip in groups], [[decoy.said for decoy in own] for own in groups.values()]
    )
    for own, own_verdicts in zip(groups.values(), verdicts, strict=True):
        for decoy, verdict in zip(own, own_verdicts, strict=True):
            decoy.score, decoy.verdict = verdict.score, verdict
