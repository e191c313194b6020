"""A source in, rows out: named corpora, Hub datasets, folders, archives and manifests."""

from phoasr.dataset_builders.opening import open_source, source_name
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.source import Source

__all__ = ["Source", "SourceOptions", "open_source", "source_name"]
