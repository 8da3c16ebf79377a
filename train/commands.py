"""`streamrec train` and `streamrec eval`. Torch is imported only once one of them runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from streamrec.errors import InputError, SetupError

_EXTRA = {
    "torch",
    "filelock",
    "onnx",
    "onnxscript",
    "matplotlib",
    "sklearn",
    "scipy",
    "tensorboard",
}
_RECIPES = sorted(path.stem for path in Path(__file__).with_name("recipes").glob("*.toml"))

data_option = click.option(
    "--data", required=True, type=click.Path(path_type=Path), help="The data set's folder."
)
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a setting of the recipe, such as congt.beta=0.5. Repeatable.",
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace what --out holds.")


@contextmanager
def plain_errors() -> Iterator[None]:
    """A missing extra, or a folder that cannot be written, becomes one line."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _EXTRA:
            raise
        fix = 'run pip install ".[train]" in the folder of streamrec'
        raise SetupError(f"this needs {error.name}, of the train extra: {fix}") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{error.filename or 'output'}: {error.strerror or error}") from None


@click.command(epilog="\b\nBuilt-in recipes:\n  " + "\n  ".join(_RECIPES))
@click.argument("recipe")
@data_option
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The run's folder.")
@set_option
@click.option("--seed", type=int, help="Short for --set seed=N.")
@click.option("--epochs", type=int, help="Short for --set optimizer.epochs=N.")
@click.option("--threads", type=int, help="Short for --set machine.threads=N.")
@overwrite_option
def train_command(
    recipe: str,
    data: Path,
    out: Path,
    overrides: tuple[str, ...],
    seed: int | None,
    epochs: int | None,
    threads: int | None,
    overwrite: bool,
) -> None:
    """Train a model from RECIPE, a built-in name, a TOML file or a run's checkpoint.pt.

    Writes model.streamrec and metrics.json. The same command resumes a run that was stopped.
    """
    short = {"seed": seed, "optimizer.epochs": epochs, "machine.threads": threads}
    overrides += tuple(f"{key}={value}" for key, value in short.items() if value is not None)
    with plain_errors():
        from .checkpoint import checkpoint_recipe
        from .recipe import load_recipe
        from .run import train
        from .scores import describe

        load = checkpoint_recipe if recipe.endswith(".pt") else load_recipe
        metrics = train(load(Path(recipe), overrides), data, out, overwrite=overwrite)
    if metrics is not None:
        click.echo(describe(metrics) + f"The results are in {out}")


@click.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@data_option
@click.option("--out", type=click.Path(path_type=Path), help="For metrics.json and the pictures.")
@click.option(
    "--weight",
    "weights",
    multiple=True,
    type=click.FloatRange(0, 1000, min_open=True),
    help="Each model's weight in a fusion, in order. They are equal by default.",
)
@overwrite_option
def eval_command(
    models: tuple[str, ...],
    data: Path,
    out: Path | None,
    weights: tuple[float, ...],
    overwrite: bool,
) -> None:
    """Score MODEL, a file or `default`, on a data set or on labelled recordings.

    On NW-UCLA and NTU, the scores of several models are fused.
    """
    with plain_errors():
        from .evaluate import evaluate

        evaluate(models, data, out, weights, overwrite=overwrite)


@click.command()
@click.argument("names", metavar="[TABLE]...", nargs=-1)
@data_option
@click.option("--out", required=True, type=click.Path(path_type=Path), help="For all the runs.")
@click.option("--recipe", help="Vary this recipe in place of each table's own.")
@set_option
@click.option("--report", is_flag=True, help="Train nothing: print the rows that are finished.")
def tables_command(
    names: tuple[str, ...],
    data: Path,
    out: Path,
    recipe: str | None,
    overrides: tuple[str, ...],
    report: bool,
) -> None:
    """Run the rows of the papers' tables, and print them. By default, all those for NW-UCLA.

    The same command goes on where it was stopped.
    """
    with plain_errors():
        from .tables import Runs, load_tables

        tables, runs = load_tables(), Runs(data, out, recipe, overrides, report)
        if unknown := set(names) - set(tables):
            raise InputError(f"no table {min(unknown)}: choose from {', '.join(tables)}")
        for name in names or [name for name in tables if not name.startswith("ntu")]:
            click.echo("\n".join(runs.markdown(tables[name])))
