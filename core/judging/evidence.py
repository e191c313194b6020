"""Asks Whisper about one transcript: how surprising each word is, and whether a small repair would fit better."""

import math
import re
from dataclasses import dataclass, field
from itertools import chain

from rapidfuzz.distance import Levenshtein, Prefix

from phoasr.core.models.whisper import Tokens, Whisper
from phoasr.core.models.whisper_forcing import Inquiry
from phoasr.core.text import Expansion, expand_words, plain_words, tone_variants

# Costs are in nats. A word that costs less than this is not looked into.
_UNREMARKABLE = 1.5
# No repair needs trying once a word costs this much.
_DAMNING = 13.0
_LONGEST_WORD_TOKENS = 4
# Room left in the model's context for trying other words.
_SPARE_TOKENS = 32
# Two spellings of one name share this much of their consonants, of which they have a few at least.
_ALIKE, _FEWEST_CONSONANTS = 0.8, 3


@dataclass
class Evidence:
    """About one spoken word, or the transcript's end. Each gain is how much likelier a repair makes the transcript."""

    expansion: int
    text: str
    tokens: Tokens
    cost: float = 0.0
    # How the likeliest other word in this place begins.
    rival: Tokens = field(default_factory=list)
    insertion_gain: float = -math.inf
    deletion_gain: float = -math.inf
    tone_gain: float = -math.inf
    # Whether it is a rare word that the model hears, but would spell otherwise.
    sounds_alike: bool = False


def gather(whisper: Whisper, expansions: list[Expansion], language: str) -> Inquiry[list[Evidence]]:
    """Evidence for each spoken word and for the end. Empty if the transcript is more than the model can take."""
    spellings = _first_spellings(expansions)
    words = _words(whisper, spellings)
    if len(_joined(words)) > whisper.max_tokens - _SPARE_TOKENS:
        return []
    yield from _measure(words)
    # Once one name has its capital the model expects them on later names, so the most surprising get a second look.
    for over in (_UNREMARKABLE, 3 * _UNREMARKABLE):
        respelled = yield from _respell(whisper, expansions, words, language, over)
        spellings = [respelled.get(index, spelling) for index, spelling in enumerate(spellings)]
        better = _words(whisper, spellings)
        if not respelled or len(_joined(better)) > whisper.max_tokens - _SPARE_TOKENS:
            break
        words = better
        yield from _measure(words)
        if len(words) != len(expansions) + 1:
            break
    if max(word.cost for word in words) < _DAMNING:
        yield from _try_repairs(whisper, words, language)
    return words


def glance(
    whisper: Whisper, original: list[Expansion], changed: list[list[Expansion]], language: str
) -> Inquiry[list[Evidence]]:
    """For each changed transcript, only its first changed word in its best spelling. This costs a few tokens each."""
    words = _words(whisper, _first_spellings(original))
    trials = []
    for index, expansions in enumerate(changed):
        place = Prefix.similarity(*([written for written, _ in text] for text in (original, expansions)))
        options = [words[-1].tokens]
        if place < len(expansions):
            options = [whisper.tokens(spelling) for spelling in _spellings(expansions, place, language)]
        text = expansions[place].written if place < len(expansions) else ""
        trials += [(index, _joined(words[:place]), Evidence(place, text, tokens)) for tokens in options]
    scores = yield [before + word.tokens[:_SPARE_TOKENS] for _, before, word in trials]
    best: dict[int, Evidence] = {}
    for (index, before, word), score in zip(trials, scores, strict=True):
        word.cost = float(score.word_costs[len(before) :].sum())
        best[index] = min(best.get(index, word), word, key=lambda word: word.cost)
    return list(best.values())


def _first_spellings(expansions: list[Expansion]) -> list[str]:
    return [" " + (written if place else written.capitalize()) for place, (written, _) in enumerate(expansions)]


def _spellings(expansions: list[Expansion], place: int, language: str) -> list[str]:
    """How Whisper might write a word: with a capital, or as one of the readings of a number or an abbreviation."""
    written, readings = expansions[place]
    options = [written, written.capitalize()]
    if written.isascii() and not tone_variants(written, language):
        options.append(written.upper())
        readings += expand_words(written.upper(), language)[0].readings
    options += [" ".join(plain_words(reading, language)) for reading in readings]
    # Many fine-tuned models learnt to begin without the space that OpenAI's begin with.
    leads = [" "] if place else [" ", ""]
    return [lead + option for lead in leads for option in dict.fromkeys(options) if option]


def _words(whisper: Whisper, spellings: list[str]) -> list[Evidence]:
    words = [
        Evidence(index, word, whisper.tokens(lead + word))
        for index, spelling in enumerate(spellings)
        for lead, word in re.findall(r"([,.]? |)(\S+)", spelling)
    ]
    return [*words, Evidence(len(spellings), "", [whisper.end])]


def _joined(words: list[Evidence]) -> Tokens:
    return list(chain.from_iterable(word.tokens for word in words))


def _measure(words: list[Evidence]) -> Inquiry[None]:
    (forced,) = yield [_joined(words)]
    start = 0
    for word in words:
        costs = forced.word_costs[start : start + len(word.tokens)]
        fork = int(costs.argmax())
        other = next(token for token in forced.favourites[start + fork] if token != word.tokens[fork])
        word.cost, word.rival = float(costs.sum()), [*word.tokens[:fork], other]
        start += len(word.tokens)


def _costliest(words: list[Evidence], one_in: int, over: float = _UNREMARKABLE) -> list[int]:
    places = sorted(range(len(words)), key=lambda place: -words[place].cost)[: max(2, len(words) // one_in)]
    return [place for place in places if words[place].cost > over]


def _respell(
    whisper: Whisper, expansions: list[Expansion], words: list[Evidence], language: str, over: float
) -> Inquiry[dict[int, str]]:
    """Better spellings for surprising words, some with a mark before them."""
    trials = []
    for place in _costliest(words, one_in=3, over=over):
        if place < len(expansions):
            spellings, written = _spellings(expansions, place, language), expansions[place].written
            if place and words[place].cost > 3 * _UNREMARKABLE:
                spellings += [", " + written, ". " + written.capitalize()]
            trials += [(place, spelling) for spelling in spellings]
    before = {place: _joined(words[:place]) for place, _ in trials}
    scores = yield [before[place] + whisper.tokens(spelling) + words[place + 1].tokens for place, spelling in trials]
    best: dict[int, tuple[float, str]] = {}
    for (place, spelling), score in zip(trials, scores, strict=True):
        cost = float(score.word_costs[len(before[place]) :].sum())
        if cost < best.get(place, (words[place].cost + words[place + 1].cost - 0.5,))[0]:
            best[place] = (cost, spelling)
    return {place: spelling for place, (_, spelling) in best.items()}


def sound_alike(word: str, heard: str) -> bool:
    """`Basle` and `Basel` do. A word and the same with a prefix or another ending do not."""
    word, heard = word.lower(), heard.lower()
    ours, theirs = (re.sub(r"[aeiouy]|[^a-z]|(.)(?=\1)", "", text) for text in (word, heard))
    if min(len(ours), len(theirs)) < _FEWEST_CONSONANTS or not (word + heard).isascii():
        return False
    return (word[0], ours[-1]) == (heard[0], theirs[-1]) and Levenshtein.normalized_similarity(ours, theirs) >= _ALIKE


def _try_repairs(whisper: Whisper, words: list[Evidence], language: str) -> Inquiry[None]:
    """Tell a word that was only misheard from one that is missing, extra or in the wrong tone."""
    # A short missing word can surprise the model very little, so those are looked for more widely.
    suspects = _costliest(words, one_in=8)
    places = _costliest(words, one_in=2, over=_UNREMARKABLE / 5)
    before = {place: _joined(words[:place]) for place in places}
    # A rival that goes on with the word before is a mishearing of that word, and no word to insert.
    rivals = {
        place: words[place].rival for place in places if not place or _begins_word(whisper, words[place].rival[0])
    }
    heard = yield from _hear(whisper, before, rivals)

    # Each repair: its place, its kind, how many of the words from there it stands for, and its tokens.
    repairs: list[tuple[int, str, int, Tokens]] = []
    for place in before:
        word, following = words[place], _joined(words[place + 1 : place + 2])
        if len(word.tokens) > 1 and not tone_variants(word.text.lower(), language):
            word.sounds_alike = sound_alike(word.text, whisper.text(heard.get(place, [])))
        # A word's own rival can be the word with another ending or spelling, which is no word to insert.
        if whisper.text(heard.get(place, [])).lower() not in ("", word.text.lower()):
            same = whisper.tokens(" " + word.text.lower()) if place == 0 else word.tokens
            repairs.append((place, "insertion_gain", 2, heard[place] + same + following))
        if word.text and place in suspects:
            repairs.append((place, "deletion_gain", 3, _joined(words[place + 1 : place + 3])))
            for variant in tone_variants(word.text.lower(), language):
                spelling = variant.capitalize() if word.text[0].isupper() else variant
                repairs.append((place, "tone_gain", 2, whisper.tokens(" " + spelling) + following))
    scores = yield [before[place] + tokens for place, _, _, tokens in repairs]
    for (place, kind, count, _), score in zip(repairs, scores, strict=True):
        as_given = sum(word.cost for word in words[place : place + count])
        gain = as_given - float(score.word_costs[len(before[place]) :].sum())
        setattr(words[place], kind, max(gain, getattr(words[place], kind)))


def _begins_word(whisper: Whisper, token: int) -> bool:
    return token != whisper.end and whisper.token_texts[token].startswith(" ")


def _hear(whisper: Whisper, before: dict[int, Tokens], beginnings: dict[int, Tokens]) -> Inquiry[dict[int, Tokens]]:
    """The word that the model would write at each place after its beginning."""
    heard = {place: beginning[:-1] for place, beginning in beginnings.items()}
    following = {place: beginning[-1] for place, beginning in beginnings.items()}
    for _ in range(_LONGEST_WORD_TOKENS):
        going = [
            place
            for place, token in following.items()
            if token != whisper.end and not (heard[place] and _begins_word(whisper, token))
        ]
        for place in going:
            heard[place].append(following[place])
        scores = yield [before[place] + heard[place] + [whisper.end] for place in going]
        following = {place: score.favourites[-1][0] for place, score in zip(going, scores, strict=True)}
    return heard
