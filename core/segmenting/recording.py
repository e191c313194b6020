"""A stretch of an audio file, read in blocks so that its length does not matter."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr

from phoasr.core import audio
from phoasr.core.audio import Samples

_BLOCK_SECONDS = 10


@dataclass(frozen=True)
class Recording:
    """The part of `file` from `start` to `end` seconds, in one audio channel or in all. Times count from `start`."""

    file: audio.Encoded
    rate: int
    start: float = 0.0
    end: float | None = None
    channel: int | None = None

    def blocks(self) -> Iterator[Samples]:
        """The samples at their own rate, shaped (frames, channels)."""
        left = None if self.end is None else round(self.end * self.rate) - round(self.start * self.rate)
        channels = slice(None) if self.channel is None else slice(self.channel, self.channel + 1)
        with audio.open_audio(self.file, self.start) as stream:
            for block in rechunk(stream.blocks, _BLOCK_SECONDS * self.rate):
                yield block[:left, channels]
                if left is not None and (left := left - len(block)) <= 0:
                    return

    def mono(self) -> Iterator[Samples]:
        """The samples as models take them."""
        resampler = soxr.ResampleStream(self.rate, audio.SAMPLE_RATE, 1)
        for block in self.blocks():
            yield resampler.resample_chunk(np.ascontiguousarray(audio.to_mono(np.nan_to_num(block))))
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)

    def excerpts(self, spans: Iterable[tuple[float, float]]) -> Iterator[Samples]:
        """The samples of each (start, end), in one pass. The spans are in order of their starts."""
        blocks = self.blocks()
        held, held_from = next(blocks, np.zeros((0, 1), np.float32)), 0
        for start, end in spans:
            first, last = round(start * self.rate), round(end * self.rate)
            while held_from + len(held) < last and (block := next(blocks, None)) is not None:
                passed = min(len(held), max(0, first - held_from))
                held, held_from = np.concatenate([held[passed:], block]), held_from + passed
            yield held[first - held_from : last - held_from]

    def clips(self, spans: Iterable[tuple[float, float]]) -> Iterator[Samples]:
        """`excerpts` as models take them."""
        return (audio.resample(audio.to_mono(np.nan_to_num(part)), self.rate) for part in self.excerpts(spans))


def rechunk(blocks: Iterable[Samples], size: int) -> Iterator[Samples]:
    """The same samples in blocks of `size`, and a shorter last one."""
    held: list[Samples] = []
    count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        if count >= size:
            joined, count = np.concatenate(held), count % size
            whole = len(joined) - count
            yield from (joined[start : start + size] for start in range(0, whole, size))
            held = [joined[whole:]]
    if count:
        yield np.concatenate(held)


def encode_lossless(samples: Samples, rate: int) -> bytes:
    """FLAC of 24 bits where the samples were stored so, and otherwise of 16."""
    steps = samples * 2**23
    if not (steps % 1).any() and (steps % 256).any():
        buffer = io.BytesIO()
        soundfile.write(buffer, steps.astype(np.int32) << 8, rate, "PCM_24", format="FLAC")
        return buffer.getvalue()
    return audio.encode_flac(samples, rate)
