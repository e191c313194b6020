"""The `verify` step: keeps the clips whose transcript is what they say."""

import math
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import pyarrow as pa
from pydantic import Field

from phoasr.core.audio import Samples
from phoasr.core.judging.calibration import FEWEST_CLIPS, SHIPPED_LIMIT, calibrate
from phoasr.core.judging.decoys import KINDS
from phoasr.core.judging.wording import said_words
from phoasr.core.metrics import n_wer
from phoasr.core.rows import Row
from phoasr.core.text import plain_words
from phoasr.processors.listening import ListeningStep
from phoasr.processors.step import Corpus, reject_or_waive

if TYPE_CHECKING:
    from phoasr.core.judging.judge import Judge

_NAMED_SUSPECTS = 5


class Verify(ListeningStep):
    """Set aside clips whose transcript does not match their audio.

    The `likelihood` judge scores the transcript against the audio (`verify_score`), and names the `suspect_words` by
    their places in `text.split()`. `fit` sets its limit from decoys; without a fit it uses a shipped one. The `wer`
    judge is the PhoASR paper's: it decodes a `hypothesis` and keeps a clip whose `wer` in spoken form is low.
    """

    name: ClassVar[str] = "verify"
    version: ClassVar[int] = 3
    needs: ClassVar[tuple[str, ...]] = ("text",)
    writes: ClassVar[dict[str, pa.DataType]] = {
        "verify_score": pa.float64(),
        "verify_limit": pa.float64(),
        "suspect_words": pa.list_(pa.int32()),
        "hypothesis": pa.string(),
        "wer": pa.float64(),
        "waived": pa.string(),
    }

    judge: Literal["likelihood", "wer"] = "likelihood"
    # The share of transcripts that may pass with one word replaced, dropped or added, a wrong tone, or a cut end.
    replaced_share: float = Field(0.02, ge=0, le=1)
    dropped_share: float = Field(0.02, ge=0, le=1)
    added_share: float = Field(0.02, ge=0, le=1)
    tone_share: float = Field(0.11, ge=0, le=1)
    cut_share: float = Field(0.03, ge=0, le=1)
    # The highest score that passes. Setting it, for example from the report, takes the place of calibration.
    limit: float | None = None
    # With `limit`, the further doubt about a transcript's end that calibration found, if any.
    end_penalty: float = Field(0.0, ge=0)
    calibration_clips: int = Field(200, ge=1)
    seed: int = 0
    # For the `wer` judge.
    max_wer: float = Field(0.05, ge=0)
    # Keep the rows of a source's own test split whatever their score, since dropping them makes the test easy.
    keep_test: bool = True

    def wants(self, row: Row) -> bool:
        # `transcribe` has checked its own labels, and a model would only agree with itself.
        return bool(row["text"]) and row.get("label_wer") is None

    def fit(self, corpus: Corpus) -> Self:
        step = super().fit(corpus)
        calibrates = self.judge == "likelihood" and self.limit is None
        if not calibrates or not (rows := corpus.sample(self.calibration_clips, self.seed, with_text=True)):
            return step
        rows = [row for row in rows if said_words(row["text"], row["language"])]
        calibration = None
        if len(rows) >= FEWEST_CLIPS and (groups := self.clips_by_language(rows)):
            language, rows, clips = max(groups, key=lambda group: len(group[1]))
            texts = [said_words(row["text"], language) for row in rows]
            shares = {kind: getattr(self, f"{kind}_share") for kind in KINDS}
            calibration = calibrate(step._judge(language), clips, texts, shares, self.seed)
        return step.model_copy(update={"fitted": (step.fitted or {}) | {"calibration": calibration}})

    def notes(self) -> list[str]:
        if not self.fitted or "calibration" not in self.fitted:
            return super().notes()
        if "limit" not in (calibration := self._calibration):
            cause = f"Too small to calibrate, with fewer than {FEWEST_CLIPS} transcripts that pass"
            if calibration:
                cause = "The model cannot tell these transcripts from wrong ones (check the language and the model)"
            return [*super().notes(), f"{cause}, so the shipped limit of {SHIPPED_LIMIT} applies."]
        rates = ", ".join(
            f"{kind} {count['passed'] / count['of']:.1%} ({count['passed']} of {count['of']})"
            for kind, count in calibration["decoys"].items()
        )
        note = f"Limit {calibration['limit']:g}, calibrated on {calibration['clips']} clips."
        if penalty := calibration.get("end_penalty"):
            note += f" The ends of transcripts were judged with an end_penalty of {penalty:g}."
        if not calibration["attained"]:
            note += " No useful limit attains the shares that were asked for; this one comes closest."
        return [*super().notes(), f"{note} Separate decoys that pass: {rates}."]

    def process(self, rows: list[Row]) -> None:
        for language, own, clips in self.clips_by_language(rows):
            check = self._by_likelihood if self.judge == "likelihood" else self._by_wer
            for row, fault in zip(own, check(own, clips, language), strict=True):
                if fault:
                    reject_or_waive(row, self.name, fault, self.keep_test)

    @property
    def _calibration(self) -> dict[str, Any]:
        return (self.fitted or {}).get("calibration") or {}

    def _judge(self, language: str) -> "Judge":
        from phoasr.core.judging.judge import Judge
        from phoasr.core.models.whisper import load_whisper

        end_penalty = self._calibration.get("end_penalty", self.end_penalty)
        return Judge(load_whisper(self.model), language, self.window_is_short, end_penalty)

    def _by_likelihood(self, rows: list[Row], clips: list[Samples], language: str) -> list[str | None]:
        limit = self._calibration.get("limit", SHIPPED_LIMIT) if self.limit is None else self.limit
        texts = [[said] if (said := said_words(row["text"], language)) else [] for row in rows]
        faults: list[str | None] = []
        for row, verdicts in zip(rows, self._judge(language).verdicts(clips, texts), strict=True):
            if not verdicts or math.isinf(verdicts[0].score):
                faults.append("too much text for the model" if verdicts else "no words")
                continue
            suspects, written = verdicts[0].suspects(limit), row["text"].split()
            row |= {"verify_score": verdicts[0].score, "verify_limit": limit, "suspect_words": suspects}
            named = [" ".join(plain_words(written[place], language)) or written[place] for place in suspects]
            faults.append(f"transcript does not match ({', '.join(named[:_NAMED_SUSPECTS])})" if suspects else None)
        return faults

    def _by_wer(self, rows: list[Row], clips: list[Samples], language: str) -> list[str | None]:
        for row, hypothesis in zip(rows, self.hear(clips, language), strict=True):
            row |= {"hypothesis": hypothesis.text, "wer": round(n_wer([row["text"]], [hypothesis.text], language), 4)}
        return [
            f"transcript does not match (WER {row['wer']:.0%})" if row["wer"] > self.max_wer else None for row in rows
        ]
