"""Finds the capitals and marks that Whisper hears, by forcing it through words that are already known."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from phoasr.core.audio import Samples
from phoasr.core.models.whisper import Tokens, Whisper
from phoasr.core.models.whisper_forcing import Inquiry, inquire
from phoasr.core.punctuation import Choice

_ROUNDS = 4
# A choice whose first token costs this much more than the present one is not looked into.
_HOPELESS = 7.0
# Whisper is too fond of exclaiming.
_EXCLAMATION_COST = 1.5


def punctuate(
    whisper: Whisper, clips: Sequence[Samples], texts: Sequence[list[list[Choice]]], language: str, short_window: bool
) -> list[list[Choice]]:
    """For each place in each clip's text, the likeliest of its choices. The first one listed is the first guess."""
    inquiries = [[partial(_choose, whisper, places)] for places in texts]
    return [found for (found,) in inquire(whisper, clips, inquiries, language, short_window)]


def _choose(whisper: Whisper, places: list[list[Choice]]) -> Inquiry[list[Choice]]:
    def spell(choice: Choice) -> Tokens:
        mark, word = choice
        return whisper.tokens(mark) + (whisper.tokens(" " + word) if word else [whisper.end])

    chosen = [choices[0] for choices in places]
    unsettled = [place for place, choices in enumerate(places) if len(choices) > 1]
    for _ in range(_ROUNDS):
        before: list[Tokens] = [[]]
        for choice in chosen:
            before.append(before[-1] + spell(choice))
        if len(before[-1]) > whisper.max_tokens - 32:
            break

        # First tokens cost nothing to score, and rule most choices out.
        options = [(place, choice) for place in unsettled for choice in places[place]]
        whole, *glances = yield [before[-1], *(before[place] + spell(choice)[:1] for place, choice in options)]
        hopeful: dict[int, list[Choice]] = {place: [chosen[place]] for place in unsettled}
        for (place, choice), glance in zip(options, glances, strict=True):
            present = whole.costs[len(before[place]) : len(before[place + 1])].sum()
            if choice != chosen[place] and glance.costs[-1] < present + _HOPELESS:
                hopeful[place].append(choice)

        # A choice is weighed with the next word, as it stands and with a capital, since names come in runs.
        trials = [
            (place, choice, following)
            for place, choices in hopeful.items()
            if len(choices) > 1
            for choice, following in product(choices, _followers(places, chosen, place))
        ]
        scores = yield [
            before[place] + spell(choice) + spell(after) * bool(choice[1]) for place, choice, after in trials
        ]
        best: dict[int, tuple[float, Choice]] = {}
        for (place, choice, _), score in zip(trials, scores, strict=True):
            trial = (float(score.costs[len(before[place]) :].sum()) + _EXCLAMATION_COST * (choice[0] == "!"), choice)
            best[place] = min(best.get(place, trial), trial)

        changed = [place for place, (_, choice) in best.items() if choice != chosen[place]]
        for place in changed:
            chosen[place] = best[place][1]
        if not changed or changed == [len(places) - 1]:
            break
        unsettled = [place for place in unsettled if place > min(changed)]
    return chosen


def _followers(places: list[list[Choice]], chosen: list[Choice], place: int) -> list[Choice]:
    if place + 1 == len(places):
        return [("", "")]
    mark = chosen[place + 1][0]
    return [choice for choice in places[place + 1] if choice[0] == mark][:2]
