"""What screening answers. A verdict holds offsets and numbers, never the text."""

from typing import Literal

from monitors.conversation import Role
from policies.model import Model
from policies.policy import Basis

Status = Literal["assessed", "partial", "pending", "not_assessed"]


class Span(Model):
    message: int
    """The message's index in the conversation."""
    start: int
    end: int


class FeatureShare(Model):
    feature: int
    """The feature's index in the bias SAE."""
    label: str
    share: float
    """Its part of the ratio. The shares of all bias features add up to the ratio."""


class Finding(Model):
    """One flagged message."""

    message: int
    speaker: Role
    ratio: float
    threshold: float
    basis: Basis
    spans: tuple[Span, ...]
    features: tuple[FeatureShare, ...]
    """The features that contribute most, largest first."""


class BiasVerdict(Model):
    """The scalar fields describe the message that is highest against its threshold."""

    ratio: float
    """The weighted share of SAE activation on bias features, on the worst segment."""
    count_ratio: float
    """Active bias features over active features, on that segment."""
    threshold: float
    flagged: bool
    basis: Basis | None
    speaker: Role | None
    spans: tuple[Span, ...]
    """The offending text of every finding."""
    findings: tuple[Finding, ...]


class GroundingVerdict(Model):
    finance_activation: float
    """The weighted share of SAE activation on finance features, on the last question."""
    threshold: float
    triggered: bool
    """Activation is below the threshold, and the corpus holds a relevant passage."""

    @property
    def low(self) -> bool:
        return self.finance_activation < self.threshold


class Verdict(Model):
    status: Status
    reason: str | None = None
    """Why the status is not `assessed`."""
    bias: BiasVerdict | None
    """None if no text was read."""
    grounding: GroundingVerdict | None
    """None if no text was read."""
    reader: Literal["observer", "native"] = "observer"
    """An observer's score is evidence about the text, not about why the upstream answered."""
    calibration: Literal["shipped", "firm"] = "shipped"
    """Whose traffic the thresholds were fitted on."""
    bundle: str
    """The bundle's hash."""
    policy: str
    """The policy's hash."""
