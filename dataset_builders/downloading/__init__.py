"""Fetches videos' audio with their captions, into a folder that is a source."""

from phoasr.dataset_builders.downloading.fetching import Outcome, download

__all__ = ["Outcome", "download"]
