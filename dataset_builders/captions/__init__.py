"""Caption files beside a recording: which one belongs to it, and what it says."""

from phoasr.dataset_builders.captions.formats import read_cues
from phoasr.dataset_builders.captions.sidecars import CAPTION_SUFFIXES, Sidecars

__all__ = ["CAPTION_SUFFIXES", "Sidecars", "read_cues"]
