"""Teacher forcing: how likely Whisper finds many texts for the same clip, paying once for each shared beginning."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from phoasr.core.audio import Samples
from phoasr.core.models.whisper import Tokens, Whisper
from phoasr.core.models.whisper_network import Decoder

Result = TypeVar("Result")

_STATES_AT_ONCE = 128
_INQUIRIES_AT_ONCE = 6
_FEW_CLIPS = 3
# In nats a token.
_TOLERATED_COST = 0.15


class Forced(NamedTuple):
    """Each token's cost (its negative log-probability), and the two likeliest tokens in its place.

    `costs` let marks and digits compete. `word_costs` and `favourites` leave them out, unless the token is one,
    since a transcript is no less right for lacking them.
    """

    costs: np.ndarray
    word_costs: np.ndarray
    favourites: list[Tokens]


# Asks about one clip: it yields texts to force, is sent their scores, and at last returns its finding.
Inquiry = Generator[list[Tokens], list[Forced], Result]


def inquire(
    whisper: Whisper,
    clips: Sequence[Samples],
    inquiries: Sequence[Sequence[Callable[[], Inquiry[Result]]]],
    language: str,
    short_window: bool,
) -> list[list[Result]]:
    """Run each clip's inquiries to their ends, answering a batch's questions together."""

    def work(decoder: Decoder, rows: list[int]) -> list[list[Result]]:
        findings: list[list[Result]] = [[] for _ in rows]
        for start in range(0, max(len(inquiries[row]) for row in rows), _INQUIRIES_AT_ONCE):
            running = [
                (clip, begin())
                for clip, row in enumerate(rows)
                for begin in inquiries[row][start : start + _INQUIRIES_AT_ONCE]
            ]
            forest = _Forest(whisper, decoder, len(rows), whisper.prompt(language))
            for (clip, _), finding in zip(running, _drive(forest, running), strict=True):
                findings[clip].append(finding)
        return findings

    # Trees of unequal size are padded to the largest, which on a CPU soon costs more than a large batch saves.
    return whisper.listen(clips, work, short_window, cpu_frames=6_000)


def tolerates_short_window(whisper: Whisper, clips: Sequence[Samples], language: str) -> bool:
    """Whether what the model hears with the full window is about as likely with the short one.

    Full windows are slow, so a few clips settle it if they show no harm, and the others are heard only if they do.
    """
    return any(_short_window_cost(whisper, some, language) <= _TOLERATED_COST for some in (clips[:_FEW_CLIPS], clips))


def _short_window_cost(whisper: Whisper, clips: Sequence[Samples], language: str) -> float:
    def costs(tokens: Tokens) -> Inquiry[np.ndarray]:
        return (yield [[*tokens, whisper.end]])[0].costs

    heard = [[partial(costs, decoded.tokens)] for decoded in whisper.generate(clips, whisper.prompt(language))]
    full, short = (
        np.concatenate([own for (own,) in inquire(whisper, clips, heard, language, short)]) for short in (False, True)
    )
    return float(np.mean(short - full))


def _drive(forest: "_Forest", running: list[tuple[int, Inquiry[Result]]]) -> list[Result]:
    findings: dict[int, Result] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(running)))
    while answers:
        questions = {}
        for index, answer in answers.items():
            try:
                questions[index] = running[index][1].send(answer)
            except StopIteration as stop:
                findings[index] = stop.value
        scores = iter(forest.force([(running[index][0], text) for index, texts in questions.items() for text in texts]))
        answers = {index: [next(scores) for _ in texts] for index, texts in questions.items()}
    return [findings[index] for index in range(len(running))]


@dataclass(slots=True)
class _Node:
    """A token that the decoder has read: where its state is kept, and the slots of itself and its ancestors."""

    index: int
    lineage: list[int]
    children: dict[int, "_Node"] = field(default_factory=dict)


class _Forest:
    """One tree of tokens for each clip of a batch."""

    def __init__(self, whisper: Whisper, decoder: Decoder, clips: int, prompt: Tokens) -> None:
        decoder.forget()
        self._whisper, self._decoder, self._prompt = whisper, decoder, prompt
        self._roots = [_Node(-1, []) for _ in range(clips)]
        self._slots = 0
        self._embeddings = whisper.model.get_decoder().embed_tokens.weight
        self._no_word = _marks_and_digits(whisper)
        self._states = self._embeddings[:0]
        # For each state: the log of its logits' total, the same among words, and its two favourites among words.
        self._summaries = torch.zeros((0, 4), device=decoder.device)

    def force(self, texts: list[tuple[int, Tokens]]) -> list[Forced]:
        """Score each (clip, text), reading only the tokens that are new in the clip's tree."""
        if not texts:
            return []
        # A text too long for the model's positions would index past them.
        texts = [(clip, text[: self._whisper.max_tokens + 1]) for clip, text in texts]
        new: list[list[tuple[int, _Node]]] = [[] for _ in self._roots]
        paths = [self._insert(clip, self._prompt + text[:-1], new[clip]) for clip, text in texts]
        if any(new):
            self._read(new)
        # A text's beginning is scored many times over, so each step in the tree is scored once.
        steps = np.array(
            [
                node.index << 20 | token
                for path, (_, text) in zip(paths, texts, strict=True)
                for node, token in zip(path[len(self._prompt) - 1 :], text, strict=True)
            ]
        )
        distinct, places = np.unique(steps, return_inverse=True)
        packed = torch.from_numpy(distinct).to(self._decoder.device)
        scores = self._score(packed >> 20, packed & (1 << 20) - 1).cpu().numpy()[places]
        parts = np.split(scores, np.cumsum([len(text) for _, text in texts])[:-1])
        return [Forced(part[:, 0], part[:, 1], part[:, 2:].astype(int).tolist()) for part in parts]

    def _insert(self, clip: int, tokens: Tokens, new: list[tuple[int, _Node]]) -> list[_Node]:
        node, path = self._roots[clip], []
        for token in tokens:
            if token not in node.children:
                node.children[token] = _Node(-1, [*node.lineage, self._slots + len(new)])
                new.append((token, node.children[token]))
            node = node.children[token]
            path.append(node)
        return path

    def _read(self, new: list[list[tuple[int, _Node]]]) -> None:
        width = max(map(len, new))
        self._slots += width
        slots = np.arange(width) < np.array([len(own) for own in new])[:, None]
        visible = np.zeros((len(new), width, self._slots), bool)
        # Empty slots must see something too, or their attention is undefined.
        visible[:, :, 0] = ~slots
        tokens: Tokens = []
        positions = []
        for clip, own in enumerate(new):
            for slot, (token, node) in enumerate(own):
                visible[clip, slot, node.lineage] = True
                node.index = len(self._states) + len(tokens)
                tokens.append(token)
                positions.append(len(node.lineage) - 1)
        inputs = (torch.as_tensor(part, device=self._decoder.device) for part in (tokens, positions, visible, slots))
        states = self._decoder.read_tree(*inputs)
        self._states = torch.cat([self._states, states])
        self._summaries = torch.cat([self._summaries, *map(self._summarise, states.split(_STATES_AT_ONCE))])

    def _summarise(self, states: Tensor) -> Tensor:
        logits = self._whisper.logits(states)[:, : self._whisper.end + 1]
        others = logits[:, self._no_word].logsumexp(-1)
        best, favourites = logits.index_fill_(1, self._no_word, -1e4).topk(2)
        words = logits.sub_(best[:, :1]).clamp_min_(-30).exp_().sum(-1).log() + best[:, 0]
        return torch.column_stack([torch.logaddexp(words, others), words, favourites.float()])

    def _score(self, nodes: Tensor, tokens: Tensor) -> Tensor:
        logits = torch.linalg.vecdot(self._states[nodes].float(), self._embeddings[tokens].float())
        total, words, *favourites = self._summaries[nodes].unbind(1)
        words = torch.where(torch.isin(tokens, self._no_word), total, words)
        return torch.stack([total - logits, words - logits, *favourites], 1).clamp_min(0)


@cache
def _marks_and_digits(whisper: Whisper) -> Tensor:
    def spells_a_word(text: str) -> bool:
        # A lone space and the parts of a character (which decode as U+FFFD) begin and continue words.
        return text == " " or any(character.isalpha() or character == "\ufffd" for character in text)

    tokens = [token for token, text in enumerate(whisper.token_texts) if not spells_a_word(text)]
    return torch.tensor(tokens, device=whisper.model.get_decoder().embed_tokens.weight.device)
