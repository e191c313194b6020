"""Sets the judge's limit for a source, from decoys of the source's own transcripts."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from phoasr.core.audio import Samples
from phoasr.core.judging.decoys import spoil
from phoasr.core.judging.wording import Said
from phoasr.core.progress import progress

if TYPE_CHECKING:
    from phoasr.core.judging.judge import Judge

# Fitted with whisper-small on Vietnamese, at the default shares.
SHIPPED_LIMIT = 6.8
FEWEST_CLIPS = 20

# Of each kind. Every third one is held out, to measure the limit and not to set it.
_DECOYS, _DECOYS_A_CLIP = 600, 12
# Transcripts this far over the shipped limit may pass once it is refitted, so they get decoys too.
_HEADROOM = 3.0
# A decoy whose first look is this far over the limit fails without being judged in full.
_CLEARLY_OVER = 1.5
_REFITS = 3


@dataclass
class _Decoy:
    clip: int
    kind: str
    said: list[Said]
    held_out: bool
    score: float = math.inf
    judged: bool = False


def calibrate(
    judge: "Judge", clips: Sequence[Samples], texts: Sequence[list[Said]], shares: Mapping[str, float], seed: int
) -> dict[str, Any] | None:
    """The limit that lets no more than its share of each kind of decoy pass, and what held-out decoys did under it.

    Nothing if too few transcripts pass to tell.
    """
    if len(clips) < FEWEST_CLIPS:
        return None
    with progress(None, "verify: calibrating", total=2 + _REFITS, unit="stages") as bar:
        verdicts = [verdict for (verdict,) in judge.verdicts(clips, [[said] for said in texts])]
        scores = [verdict.score for verdict in verdicts]
        if sum(score <= SHIPPED_LIMIT for score in scores) < FEWEST_CLIPS:
            return None
        bar.update()
        parents = [clip for clip, score in enumerate(scores) if score <= SHIPPED_LIMIT + _HEADROOM]
        decoys = _make_decoys(texts, parents, list(shares), judge.language, seed)
        _look(judge, clips, texts, decoys, [verdict.background for verdict in verdicts])
        bar.update()

        # Decoys of wrong transcripts would fail for other faults than theirs, so only those that pass count.
        limit = SHIPPED_LIMIT
        for _ in range(_REFITS):
            counted = [decoy for decoy in decoys if scores[decoy.clip] <= limit]
            fitting = [decoy for decoy in counted if not decoy.held_out]
            limit = _limit(fitting, shares)
            while _judge_close_ones(judge, clips, fitting, limit):
                limit = _limit(fitting, shares)
            bar.update()
        held_out = [decoy for decoy in decoys if decoy.held_out and scores[decoy.clip] <= limit]
        _judge_close_ones(judge, clips, held_out, limit)
    passed = {kind: [decoy.score <= limit for decoy in held_out if decoy.kind == kind] for kind in shares}
    measured = {kind: {"passed": sum(own), "of": len(own)} for kind, own in passed.items() if own}
    return {"limit": limit, "clips": len(clips), "decoys": measured}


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
                    decoys.setdefault((clip, kind, *words), _Decoy(clip, kind, said, (turn + clip) % 3 == 2))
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


def _judge_close_ones(judge: "Judge", clips: Sequence[Samples], decoys: list[_Decoy], limit: float) -> bool:
    """Judge in full the decoys that might pass, and say whether there were any."""
    groups = _by_clip([decoy for decoy in decoys if not decoy.judged and decoy.score <= limit + _CLEARLY_OVER])
    verdicts = judge.verdicts(
        [clips[clip] for clip in groups], [[decoy.said for decoy in own] for own in groups.values()]
    )
    for own, own_verdicts in zip(groups.values(), verdicts, strict=True):
        for decoy, verdict in zip(own, own_verdicts, strict=True):
            decoy.score, decoy.judged = verdict.score, True
    return bool(groups)


def _limit(decoys: list[_Decoy], shares: Mapping[str, float]) -> float:
    """Just under the k-th lowest of n scores, a new decoy passes with a chance of k / (n + 1) on average."""
    limits = []
    for kind, share in shares.items():
        if scores := sorted(decoy.score for decoy in decoys if decoy.kind == kind):
            rank = min(len(scores), math.floor(share * (len(scores) + 1)))
            limits.append(scores[rank - 1] - 0.01 if rank else min(scores[0] - 0.01, SHIPPED_LIMIT))
    return round(min(limits, default=SHIPPED_LIMIT), 2)
