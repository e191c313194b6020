"""Error rates, word-time scores and their uncertainty. docs/scoring.md defines each.

Every metric is a ratio of two sums over rows. Its `*_counts` function gives the two terms for each row, which
`ratio`, `interval` and `paired_test` take.
"""

from pathlib import Path

from phoasr.core.metrics.edits import cer, cer_counts, n_wer, n_wer_counts, o_wer, o_wer_counts, word_errors
from phoasr.core.metrics.ratios import Counts, Difference, interval, paired_test, ratio
from phoasr.core.metrics.speakers import cp_cer, cp_cer_counts, cp_wer, cp_wer_counts
from phoasr.core.metrics.timing import COLLAR, f1_counts, iou_counts, mean_iou, word_f1

# What `evaluate.load` takes.
EVALUATE_PATH = str(Path(__file__).with_name("speech_metrics.py"))

__all__ = [
    "COLLAR",
    "EVALUATE_PATH",
    "Counts",
    "Difference",
    "cer",
    "cer_counts",
    "cp_cer",
    "cp_cer_counts",
    "cp_wer",
    "cp_wer_counts",
    "f1_counts",
    "interval",
    "iou_counts",
    "mean_iou",
    "n_wer",
    "n_wer_counts",
    "o_wer",
    "o_wer_counts",
    "paired_test",
    "ratio",
    "word_errors",
    "word_f1",
]
