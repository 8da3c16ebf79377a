"""A run's checkpoint: one file, written whole or not at all, that carries its recipe."""

import os
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import torch

from streamrec.errors import InputError

from .recipe import Recipe, recipe_from

FORMAT = 1
CHECKPOINT = "checkpoint.pt"

_ADVICE = "choose another --out, or start again with --overwrite"

State = dict[str, Any]


def identity(recipe: Recipe, labels: tuple[str, ...], clips: int) -> State:
    """What must stay the same for a run to go on."""
    return {"the labels": labels, "the number of clips": clips, **msgspec.to_builtins(recipe)}


def differences(saved: State, now: State) -> str:
    """The names of the saved settings that have changed, other than the machine's."""
    # A setting that is newer than the run had its default there.
    complete = msgspec.to_builtins(recipe_from(_settings(saved), (), "of the earlier run"))
    old, new = _by_dotted_name(saved | complete), _by_dotted_name(now)
    return ", ".join([name for name, value in old.items() if new.get(name) != value][:5])


def _settings(run: State) -> State:
    return {name: value for name, value in run.items() if name in Recipe.__struct_fields__}


def _by_dotted_name(settings: State) -> State:
    flat = {}
    for name, table in msgspec.json.decode(msgspec.json.encode(settings)).items():
        if not isinstance(table, dict):
            flat[name] = table
        elif name != "machine":
            flat |= {f"{name}.{key}": value for key, value in table.items()}
    return flat


def save_checkpoint(folder: Path, run: State, state: State) -> None:
    draft = folder / f"{CHECKPOINT}.part"
    with draft.open("wb") as file:
        torch.save({"format": FORMAT, "run": run, "state": state}, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / CHECKPOINT)


def load_checkpoint(folder: Path, run: State) -> State | None:
    """The state that this same run left in `folder`, if any."""
    path = folder / CHECKPOINT
    if not path.exists():
        return None
    saved, state = _read(path)
    if changed := differences(saved, run):
        advice = f"give this file as the recipe, with the same --out, to go on with it; {_ADVICE}"
        raise InputError(f"{path} is of a run that differs in {changed}: {advice}")
    return state


def checkpoint_recipe(path: Path, overrides: Iterable[str]) -> Recipe:
    """The run's own settings, whatever has become of the recipe that it started from."""
    return recipe_from(_settings(_read(path)[0]), overrides, path)


def _read(path: Path) -> tuple[State, State]:
    with path.open("rb") as file:
        try:
            saved = torch.load(file, "cpu", weights_only=True)
            if (version := saved["format"]) != FORMAT:
                raise InputError(f"{path}: format {version} needs a later streamrec: upgrade")
            return saved["run"], saved["state"]
        except OSError, EOFError, LookupError, RuntimeError, TypeError, pickle.UnpicklingError:
            raise InputError(f"{path}: not a whole checkpoint: {_ADVICE}") from None
