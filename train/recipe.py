"""Recipes: TOML files that hold every setting of a run."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import msgspec

from streamrec.errors import InputError
from streamrec.model.spec import InputSpec, NetworkSpec, Settings

from .datasets.examples import ExamplesData
from .datasets.ntu import NtuData
from .datasets.ucla import UclaData
from .everyday.data import EverydayData
from .settings import (
    CongtSettings,
    GtcrSettings,
    LossSettings,
    MachineSettings,
    OptimizerSettings,
    ProtocolSettings,
    SttSettings,
    TeacherSettings,
)

AnyData = UclaData | NtuData | EverydayData | ExamplesData
Table = dict[str, Any]

_BUILT_IN = Path(__file__).with_name("recipes")


class Recipe(Settings, frozen=True):
    data: AnyData
    seed: Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)] = 0
    start_from: str = ""
    """A model file, or `default`. It gives the first weights, `input` and `network`."""
    input: InputSpec = InputSpec()
    network: NetworkSpec = NetworkSpec()
    congt: CongtSettings = CongtSettings()
    stt: SttSettings = SttSettings()
    loss: LossSettings = LossSettings()
    gtcr: GtcrSettings = GtcrSettings()
    teachers: TeacherSettings = TeacherSettings()
    optimizer: OptimizerSettings = OptimizerSettings()
    protocol: ProtocolSettings = ProtocolSettings()
    machine: MachineSettings = MachineSettings()

    def __post_init__(self) -> None:
        if self.protocol.pretrain_epochs and self.congt.streams != "contrast":
            raise ValueError("pre-training needs congt.streams = contrast")
        if self.gtcr.enabled and self.congt.streams == "stt":
            raise ValueError("GTCR needs a graph network, and congt.streams = stt has none")
        if self.input.space == "body" and self.input.layout != "body-13":
            raise ValueError("input.space = body needs input.layout = body-13")
        if self.input.space == "sensor" and "spine" not in self.input.skeleton.joints:
            raise ValueError("input.space = sensor needs input.layout = kinect-20 or ntu-25")


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_recipe(name: str | Path, overrides: Iterable[str] = ()) -> Recipe:
    """A built-in recipe or a TOML file, with overrides such as `congt.beta=0.5`."""
    return recipe_from(_read(str(name), Path(), ()), overrides, name)


def recipe_from(table: Table, overrides: Iterable[str], name: str | Path) -> Recipe:
    """Settings that `table` lacks have their defaults. `name` is for errors."""
    for override in overrides:
        table = _merged(table, _override(override))
    try:
        return msgspec.convert(table, Recipe)
    except msgspec.ValidationError as error:
        raise InputError(f"recipe {name}: {str(error).replace('$.', '')}") from None


def _read(name: str, beside: Path, chain: tuple[Path, ...]) -> Table:
    """The file's settings, on top of those of the recipe that it `extends`."""
    path = _BUILT_IN / f"{name}.toml" if name in built_in_recipes() else beside / name
    if path.resolve() in chain:
        raise InputError(f"{path}: the recipe extends itself")
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        choices = ", ".join(built_in_recipes())
        raise InputError(f"{path}: {error.strerror}; built-in recipes: {choices}") from None
    except ValueError as error:
        raise InputError(f"{path}: not a TOML recipe in UTF-8 ({error})") from None
    if "extends" not in table:
        return table
    return _merged(_read(str(table.pop("extends")), path.parent, (*chain, path.resolve())), table)


def _override(text: str) -> Table:
    key, equals, written = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set {text}: write it as KEY=VALUE, such as congt.beta=0.5")
    try:
        value = tomllib.loads(f"value = {written}")["value"]
    except tomllib.TOMLDecodeError:
        # A shell strips quotes, so bare words are text, in a list too.
        listed = written.startswith("[") and written.endswith("]")
        value = [word.strip() for word in written[1:-1].split(",")] if listed else written
    for part in reversed(key.split(".")):
        value = {part: value}
    return dict(value)


def _merged(base: Table, changes: Table) -> Table:
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
