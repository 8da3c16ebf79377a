"""What a run shows as it goes: a progress bar, a line for each epoch, and TensorBoard logs."""

from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from torch.utils.tensorboard import SummaryWriter


class Log:
    """Silent, and writes nothing, when `folder` is None: in every process but the first."""

    def __init__(self, folder: Path | None, first_step: int, steps: int) -> None:
        console = Console(stderr=True, quiet=folder is None, markup=False, highlight=False)
        self._bar = Progress(
            *Progress.get_default_columns(),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("training", total=steps, completed=first_step)
        self._board = folder and SummaryWriter(folder / "logs", purge_step=first_step + 1)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if self._board:
            self._board.close()

    def step(self) -> None:
        self._bar.advance(self._task)

    def say(self, text: str) -> None:
        self._bar.console.print(text, soft_wrap=True)

    def epoch(self, phase: str, title: str, step: int, figures: dict[str, float]) -> None:
        self.say(f"{phase} {title}  " + "  ".join(f"{k} {v:.4g}" for k, v in figures.items()))
        if self._board:
            for name, value in figures.items():
                self._board.add_scalar(f"{phase}/{name}", value, step)
