"""What a run has measured."""

from dataclasses import dataclass, field

from phoasr.model_cards.model_card import Scores


@dataclass
class History:
    """`losses` has one value for each step that is done. `base` and `tuned` have the test scores by dataset."""

    losses: list[float] = field(default_factory=list)
    validations: list[dict[str, float]] = field(default_factory=list)
    best_step: int = 0
    training_seconds: float = 0.0
    base: dict[str, Scores] = field(default_factory=dict)
    tuned: dict[str, Scores] = field(default_factory=dict)
