"""A stretch of an audio file, read in blocks so that its length does not matter."""

import io
import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import soundfile
import soxr

from phoasr.core import audio
from phoasr.core.audio import Samples
from phoasr.core.errors import BadRow

_BLOCK_SECONDS = 10
# In seconds: manifests round their times, so a part may end this long after its file.
_SLACK = 0.5


@dataclass(frozen=True)
class Recording:
    """The part of `file` from `start` to `end` seconds, in one audio channel or in all. Times count from `start`."""

    file: audio.Encoded
    rate: int
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    # What `open` found: how many channels `blocks` gives, and for how long.
    channels: int = 1
    seconds: float = math.inf
    max_hours: float = math.inf

    @classmethod
    def open(
        cls, file: audio.Encoded, start: float, end: float | None, channel: int | None, max_hours: float
    ) -> "Recording":
        """Read the header. Raises `BadRow` for a part that the file lacks, or that is too long."""
        with audio.open_audio(file) as stream:
            if channel is not None and not 0 <= channel < stream.channels:
                raise BadRow(f"no such audio channel (number {channel + 1} of {stream.channels})")
            opened = cls(file, stream.rate, start, end, channel, stream.channels if channel is None else 1)
            length = stream.seconds
        opened = replace(opened, max_hours=max_hours)
        if length is None:
            length = start + sum(map(len, opened.blocks())) / opened.rate
        last = length if end is None else end
        if (start or end is not None) and not (0 <= start < min(last, length) and last <= length + _SLACK):
            raise BadRow(f"outside its recording ({start:.2f} to {last:.2f} s of {length:.2f} s)")
        opened._check(last - start)
        return replace(opened, seconds=last - start)

    def blocks(self) -> Iterator[Samples]:
        """The samples at their own rate, shaped (frames, channels)."""
        wanted = sys.maxsize if self.end is None else round(self.end * self.rate) - round(self.start * self.rate)
        channels = slice(None) if self.channel is None else slice(self.channel, self.channel + 1)
        read = 0
        with audio.open_audio(self.file, self.start) as stream:
            for block in rechunk(stream.blocks, max(1, min(wanted, _BLOCK_SECONDS * self.rate))):
                yield block[: wanted - read, channels]
                if (read := read + len(block)) >= wanted:
                    return
                # A header can understate.
                self._check(read / self.rate)

    def samples(self) -> Samples:
        return np.concatenate([np.zeros((0, self.channels), np.float32), *self.blocks()])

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

    def _check(self, seconds: float) -> None:
        if seconds > self.max_hours * 3600:
            raise BadRow(f"recording too long (over {self.max_hours:g} h; split it, or raise segment.max_hours)")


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
    # FLAC holds eight channels at most.
    samples = np.nan_to_num(samples if samples.shape[1] <= 8 else audio.to_mono(samples))
    steps = samples * 2**23
    if (np.rint(steps) == steps).all() and (steps.astype(np.int32) & 255).any():
        buffer = io.BytesIO()
        soundfile.write(buffer, steps.astype(np.int32) << 8, rate, "PCM_24", format="FLAC")
        return buffer.getvalue()
    return audio.encode_flac(samples, rate)
