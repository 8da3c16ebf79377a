"""The tables of a recipe, other than `[data]`, `[input]` and `[network]`."""

from typing import Annotated, Literal

from msgspec import Meta

from streamrec.model.spec import Settings

Count = Annotated[int, Meta(ge=1, le=100_000)]
Amount = Annotated[float, Meta(ge=0, le=100_000)]
Positive = Annotated[float, Meta(gt=0, le=100_000)]
Fraction = Annotated[float, Meta(ge=0, lt=1)]


class SttSettings(Settings, frozen=True):
    """The transformer stream."""

    width: Annotated[int, Meta(ge=8, le=1024, multiple_of=8)] = 32
    layers: Annotated[int, Meta(ge=1, le=12)] = 1
    stride: Count = 8
    """Frames joined into one token. 1 is the paper's; the cost falls in proportion."""


class CongtSettings(Settings, frozen=True):
    """How the two streams are combined: the rows of the paper's Table V."""

    streams: Literal["contrast", "stg", "stt", "sum"] = "contrast"
    contrast: Literal["logistic", "infonce", "mse"] = "logistic"
    """`logistic` is Eq. 9."""
    beta: Amount = 0.1
    """The weight of the contrastive loss, which is a mean over the batch (Eq. 10)."""
    temperature: Positive = 0.1
    """For `infonce` only."""
    dropout: Fraction = 0.0
    """Before the classifier."""


class LossSettings(Settings, frozen=True):
    """The classification loss."""

    kind: Literal["cyclical_focal", "cross_entropy"] = "cyclical_focal"
    gamma_lc: Amount = 2.0
    gamma_hc: Amount = 2.0
    factor: Annotated[float, Meta(ge=1, le=1000)] = 4.0
    """f_c, in Eq. 13."""
    smoothing: Fraction = 0.0


class GtcrSettings(Settings, frozen=True):
    enabled: bool = False
    weight: Amount = 0.2
    stages: tuple[Amount, Amount, Amount, Amount] = (0.1, 0.3, 0.6, 1.0)
    """Each stage's weight, from the first block to the last. 0 switches a stage off."""
    projection: Annotated[int, Meta(ge=0, le=4096)] = 256
    """The width of g. 0 contrasts the graphs themselves."""
    global_bank: bool = True
    sample_bank: bool = True
    queue: Annotated[int, Meta(ge=1, le=1024)] = 16
    """False negatives, and false positives, kept for each class."""
    temperature: Positive = 0.8
    momentum: Fraction = 0.95


class TeacherSettings(Settings, frozen=True):
    """Distillation: the network also learns to give the scores of others, usually wider ones."""

    models: tuple[str, ...] = ()
    """Model files with this run's input and labels. Their logits are averaged."""
    weight: Amount = 2.0
    temperature: Positive = 2.0


class OptimizerSettings(Settings, frozen=True):
    kind: Literal["adamw", "sgd"] = "adamw"
    epochs: Count = 50
    batch: Annotated[int, Meta(ge=2, le=100_000)] = 32
    """Over all processes."""
    rate: Positive = 0.003
    momentum: Fraction = 0.9
    weight_decay: Amount = 0.05
    warmup_epochs: Amount = 5.0
    schedule: Literal["cosine", "steps"] = "cosine"
    milestones: tuple[Count, ...] = ()
    """With `steps`, the epochs after which the rate falls tenfold."""
    ema: Fraction = 0.0
    """The decay, at each step, of a moving average that replaces the weights. 0 is none."""


class ProtocolSettings(Settings, frozen=True):
    """What comes before and after joint training. 0 epochs leaves a phase out."""

    pretrain_epochs: Annotated[int, Meta(ge=0, le=100_000)] = 0
    """Contrast alone, without labels."""
    linear_epochs: Annotated[int, Meta(ge=0, le=100_000)] = 0
    """A new classifier on the frozen network."""


class MachineSettings(Settings, frozen=True):
    """These may change when a run is resumed."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    threads: Annotated[int, Meta(ge=0, le=1024)] = 0
    """0 leaves the choice to torch."""
    workers: Annotated[int, Meta(ge=-1, le=256)] = -1
    """Processes that prepare batches. -1 is four for a GPU and none for a CPU."""
    checkpoint_s: Amount = 30.0
    """Seconds between checkpoints."""
