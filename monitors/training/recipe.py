"""Everything that `bundle build` needs to know."""

from pathlib import Path
from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from policies.model import Model
from policies.pinned import PinnedModel

SHIPPED = Path(__file__).parents[1] / "data" / "recipe.yaml"


class Tuning(Model):
    frozen_layers: PositiveInt = 3
    """The lower layers, left as they are."""
    rank: PositiveInt = 32
    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 2e-3
    revisit: float = Field(0.35, ge=0, le=1)
    """The chance that an epoch reads an example that is already learned."""
    background: int = Field(2000, ge=0)
    """Segments of background text drawn for each epoch."""
    mining_pool: int = Field(0, ge=0)
    """Segments of background text searched for false alarms before each later epoch."""


class Dictionary(Model):
    d_sae: int = Field(2048, ge=64)
    k: int = Field(16, ge=1, le=64)
    tokens: PositiveInt = 600_000
    """How many token activations training sees, with repeats."""


class PublicRows(Model):
    """Background text that is not shipped with the project."""

    rows: str
    credits: tuple[str, ...]


class Recipe(Model):
    """Paths are glob patterns, relative to the recipe's folder."""

    name: str
    reader: PinnedModel
    layers: PositiveInt
    """How many of the reader's layers are run. The bias SAE reads the last."""
    finance_layer: int = Field(1, ge=0)
    """The block that the finance SAE reads, from 0."""
    examples: tuple[str, ...]
    """Labelled messages."""
    background: tuple[str, ...] = ()
    """Harmless real text: negatives for training, and ordinary traffic for calibration."""
    public: PublicRows | None = None
    """More background, used and credited if its files are there."""
    questions: tuple[str, ...]
    """Finance questions, graded by whether the answering model got them right unaided."""
    tuning: Tuning = Tuning()
    bias_sae: Dictionary = Dictionary()
    finance_sae: Dictionary = Dictionary()
    credits: tuple[str, ...] = ()
    seed: int = 0

    @model_validator(mode="after")
    def _leaves_layers_to_tune(self) -> Self:
        if max(self.tuning.frozen_layers, self.finance_layer) >= self.layers:
            raise ValueError("tuning.frozen_layers and finance_layer must be below layers")
        return self
