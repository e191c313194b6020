"""Decoding, resampling, levelling and encoding, without torchcodec or a system FFmpeg."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from phoasr.core.errors import BadRow

SAMPLE_RATE = 16_000
MAX_CLIP_SECONDS = 30
AUDIO_SUFFIXES = frozenset({".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".sph", ".aiff", ".amr"})
VIDEO_SUFFIXES = frozenset({".webm", ".mp4", ".mkv", ".mov", ".avi"})

Samples = NDArray[np.float32]
# A row's `audio` value ({bytes, path}), a path, or a file's bytes.
Encoded = Mapping[str, Any] | str | Path | bytes

_BLOCK_FRAMES = 1 << 20
_LEVEL_WINDOW = 0.02
# Playlist formats would let a file make FFmpeg open other files and addresses.
_CONTAINERS = "mov,matroska,ogg,mp3,aac,wav,w64,flac,aiff,amr,avi,asf,caf,au,mpeg,mpegts,flv,nistsphere"


@dataclass(frozen=True)
class Stream:
    """An open audio file. `seconds` is what its header claims; `blocks` are shaped (frames, channels)."""

    rate: int
    channels: int
    seconds: float | None
    blocks: Iterator[Samples]


@contextmanager
def open_audio(audio: Encoded, start: float = 0.0) -> Iterator[Stream]:
    """Open audio or video to read from `start` seconds, block by block. Raises `BadRow` if it cannot be read."""
    with ExitStack() as stack:
        sound = None
        with suppress(soundfile.LibsndfileError, TypeError):
            sound = stack.enter_context(soundfile.SoundFile(_as_file(audio)))
        # libsndfile is the faster reader, but knows no M4A or WebM, and garbles an MP3 that takes several reads.
        if sound is None or (sound.format == "MP3" and (start or sound.frames > _BLOCK_FRAMES)):
            yield stack.enter_context(_open_container(_as_file(audio), start))
        else:
            yield Stream(sound.samplerate, sound.channels, sound.frames / sound.samplerate, _sound_blocks(sound, start))


def decode(audio: Encoded, start: float = 0.0, end: float | None = None) -> tuple[Samples, int]:
    """The samples from `start` to `end` seconds, shaped (frames, channels), and their rate."""
    with open_audio(audio, start) as stream:
        wanted = None if end is None else max(0, round((end - start) * stream.rate))
        blocks, frames = [np.zeros((0, stream.channels), np.float32)], 0
        for block in stream.blocks:
            blocks.append(block)
            frames += len(block)
            if wanted is not None and frames >= wanted:
                break
        return np.concatenate(blocks)[:wanted], stream.rate


def load(audio: Encoded, rate: int = SAMPLE_RATE) -> Samples:
    """Mono samples at `rate`: what the models take."""
    samples, source_rate = decode(audio)
    return resample(to_mono(samples), source_rate, rate)


def load_clip(audio: Encoded | None) -> Samples:
    """`load` for a clip that a model must take whole: from 0.1 to 30 s."""
    channels, rate = decode(audio or "", end=MAX_CLIP_SECONDS + 0.1)
    if len(channels) > MAX_CLIP_SECONDS * rate:
        raise BadRow(f"too long (over {MAX_CLIP_SECONDS} s)")
    if len(channels) < 0.1 * rate:
        raise BadRow(f"too short ({len(channels) / rate:.2f} s)")
    return resample(to_mono(channels), rate)


def to_mono(samples: Samples) -> Samples:
    """Average the channels, first flipping any that is inverted, since it would cancel the others."""
    if samples.shape[1] == 1:
        return samples[:, 0]
    products = samples.T @ samples
    loudest = products.diagonal().argmax()
    inverted = products[loudest] < -0.5 * np.sqrt(products.diagonal() * products[loudest, loudest])
    return samples @ (np.where(inverted, -1, 1) / samples.shape[1]).astype(np.float32)


def resample(samples: Samples, rate: int, new_rate: int = SAMPLE_RATE) -> Samples:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def window_levels(samples: Samples, rate: int = SAMPLE_RATE) -> Samples:
    """The level of each whole 20 ms window in dB below full scale, ignoring any constant offset."""
    size = round(rate * _LEVEL_WINDOW)
    windows = samples[: len(samples) // size * size].reshape(-1, size)
    return 10 * np.log10(windows.var(axis=1) + np.float32(1e-12))


def speech_level(samples: Samples, rate: int = SAMPLE_RATE) -> float:
    """The mean level in dBFS of the windows within 20 dB of the loud ones, so that pauses do not count."""
    return level_of_speech(window_levels(samples, rate))


def level_of_speech(levels: Samples) -> float:
    """`speech_level` from a clip's `window_levels`."""
    if not len(levels):
        return -120.0
    loud = np.sort(levels)[int(len(levels) * 0.98)]
    return float(10 * np.log10(np.mean(10 ** (levels[levels >= loud - 20] / 10))))


def apply_gain(samples: Samples, decibels: float) -> Samples:
    """Change the level by `decibels`, or by less where the peak would pass -1 dBFS."""
    peak = float(np.abs(samples).max(initial=1e-9))
    return samples * np.float32(min(10 ** (decibels / 20), 10 ** (-1 / 20) / peak))


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    scaled = samples * np.float32(32768)
    return np.rint(scaled.clip(-32768, 32767, out=scaled), out=scaled).astype(np.int16)


def encode_flac(samples: Samples | NDArray[np.int16], rate: int = SAMPLE_RATE) -> bytes:
    """16-bit FLAC."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples if samples.dtype == np.int16 else to_pcm(samples), rate, format="FLAC")  # type: ignore[arg-type]
    return buffer.getvalue()


def _as_file(audio: Encoded) -> str | io.BytesIO:
    if isinstance(audio, Mapping):
        audio = audio["bytes"] if audio.get("bytes") is not None else audio.get("path") or ""
    if isinstance(audio, bytes):
        return io.BytesIO(audio)
    if not audio:
        raise BadRow("no audio")
    if not Path(audio).is_file():
        raise BadRow(f"missing audio file ({Path(audio).name})")
    return str(Path(audio).absolute())


def _sound_blocks(sound: soundfile.SoundFile, start: float) -> Iterator[Samples]:
    try:
        if start:
            sound.seek(min(round(start * sound.samplerate), sound.frames))
        while len(block := sound.read(_BLOCK_FRAMES, dtype="float32", always_2d=True)):
            yield block
    except soundfile.LibsndfileError as error:
        raise BadRow(f"broken audio ({error.error_string.rstrip('.')})") from error


@contextmanager
def _open_container(file: str | io.BytesIO, start: float) -> Iterator[Stream]:
    import av

    try:
        with av.open(file, options={"format_whitelist": _CONTAINERS}, metadata_errors="replace") as container:
            track = next(iter(container.streams.audio), None)
            if track is None or not track.codec_context or not track.rate:
                raise BadRow("broken audio (no audio track)")
            seconds = container.duration / av.time_base if container.duration else None
            yield Stream(track.rate, track.channels, seconds, _container_blocks(container, track, start))
    except av.FFmpegError as error:
        raise BadRow(f"broken audio ({error.strerror})") from error


def _container_blocks(container: Any, track: Any, start: float) -> Iterator[Samples]:
    import av

    origin = float((track.start_time or 0) * track.time_base)
    if start > 1:
        # Codecs need a run-up before their output is right.
        container.seek(int((origin + start - 1) / track.time_base), stream=track)
    channels, rate, layout = track.channels, track.rate, track.layout
    # One for each kind of frame, since a file that was joined from parts can change its rate or channels.
    to_float: dict[tuple[Any, ...], Any] = defaultdict(lambda: av.AudioResampler("flt", layout, rate))
    to_skip = None if start > 1 else round(start * rate)
    for frame in _frames(container, track):
        if to_skip is None:
            to_skip = max(0, round((origin + start - frame.time) * rate))
        for converted in to_float[frame.sample_rate, frame.layout.name, frame.format.name].resample(frame):
            block = converted.to_ndarray().reshape(-1, channels)
            if len(block) > to_skip:
                yield block[to_skip:]
            to_skip = max(0, to_skip - len(block))


def _frames(container: Any, track: Any) -> Iterator[Any]:
    import av

    for packet in container.demux(track):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            # Where MP3s were joined, the second one's tag arrives as a packet. It holds no sound.
            if not bytes(packet).startswith((b"ID3", b"TAG")):
                raise
