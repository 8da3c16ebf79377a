"""Everything about a model but its numbers: what it takes, what it is, and what it says."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from streamrec.layouts import Layout, layout_named

NONE = "none"
"""The label for no known action. It never raises an event."""

Label = Annotated[str, Meta(min_length=1, max_length=100)]
Share = Annotated[float, Meta(ge=0, le=1)]
Duration = Annotated[float, Meta(ge=0, le=60)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The base of all settings: immutable, and a misspelt key is an error."""


class InputSpec(Settings, frozen=True):
    """The window, and how it is turned into the network's input."""

    layout: str = "body-13"
    frames: Annotated[int, Meta(ge=2, le=512)] = 32
    rate: Annotated[float, Meta(ge=1, le=240)] = 15.0
    """Frames a second within the window."""
    bodies: Literal[1, 2] = 1
    space: Literal["body", "sensor"] = "body"
    """`body` suits any source: in torso lengths, with travel and visibility. `sensor` is the
    papers': Kinect metres, centred on the first frame's spine."""
    streams: Annotated[tuple[Literal["joint", "bone", "motion"], ...], Meta(min_length=1)] = (
        "joint",
        "bone",
        "motion",
    )

    @property
    def skeleton(self) -> Layout:
        return layout_named(self.layout)

    @property
    def seconds(self) -> float:
        return (self.frames - 1) / self.rate

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """One window as the network takes it: (bodies, joints, frames, channels)."""
        channels = 3 * len(self.streams) + (4 if self.space == "body" else 0)
        return self.bodies, len(self.skeleton.joints), self.frames, channels


class NetworkSpec(Settings, frozen=True):
    """The graph network: three stages, of 1, 2 and 4 times `width` channels."""

    kind: Literal["stg", "st-gcn", "2s-agcn", "ctr-gcn"] = "stg"
    width: Annotated[int, Meta(ge=8, le=256)] = 32
    blocks: Annotated[int, Meta(ge=3, le=12)] = 6
    first_stride: Literal[1, 2] = 1
    """2 halves the frames in the first block, and so the cost of the whole network."""
    fixed_graph: bool = True
    """A, in Eq. 3. This and the next three are for STG only."""
    learned_graph: bool = True
    """L, in Eq. 3."""
    embedded_graph: bool = True
    """E, in Eq. 3 and 4."""
    embedded_divisor: Annotated[int, Meta(ge=1, le=8)] = 8
    """E compares joints in this many times fewer channels than the block has."""
    pool_all_stages: bool = False
    """The embedding joins every stage's mean: early stages keep detail that `teach` needs."""


class EventRule(Settings, frozen=True):
    """When one label's scores become an event."""

    start: Share = 0.7
    """An event starts once the score has been this high for `hold_s`."""
    hold_s: Duration = 0.19
    end: Share = 0.3
    """It ends once the score has been below this for `release_s`."""
    release_s: Duration = 0.45
    lag_s: Duration = 0.3
    """How long the action has usually run when its score first rises. It sets `start_t`."""
    needs_legs: bool = False
    """The label is never given to someone whose knees are out of sight."""


class ModelSpec(Settings, frozen=True):
    labels: Annotated[tuple[Label, ...], Meta(min_length=1, max_length=1000)]
    input: InputSpec = InputSpec()
    network: NetworkSpec = NetworkSpec()
    events: dict[str, EventRule] = field(default_factory=dict)
    """By label. Other labels have the default rule."""
    provenance: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("a label is repeated")

    def rule(self, label: str) -> EventRule:
        return self.events.get(label, EventRule())
