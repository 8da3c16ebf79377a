"""Where a run computes: the device, the precision, and the other processes of `torchrun`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from streamrec.errors import SetupError

from .settings import MachineSettings

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Machine:
    device: torch.device
    dtype: torch.dtype
    workers: int
    rank: int
    processes: int

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)


@contextmanager
def open_machine(settings: MachineSettings) -> Iterator[Machine]:
    if settings.threads:
        torch.set_num_threads(settings.threads)
    device = _device(settings.device)
    dtype = _DTYPES.get(settings.precision) or _fastest_dtype(device)
    workers = settings.workers if settings.workers >= 0 else 4 * (device.type == "cuda")
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Machine(device, dtype, workers, 0, 1)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Machine(device, dtype, workers, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def gather(batch: Tensor) -> Tensor:
    """Every process's batch, joined in order of rank."""
    if not distributed.is_initialized():
        return batch
    parts = [torch.empty_like(batch) for _ in range(distributed.get_world_size())]
    distributed.all_gather(parts, batch.contiguous())
    return torch.cat(parts)


def _device(name: str) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index = int(os.environ.get("LOCAL_RANK", 0))
    if index >= torch.cuda.device_count():
        raise SetupError(f"there is no CUDA GPU {index}: use --set machine.device=cpu")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def _fastest_dtype(device: torch.device) -> torch.dtype:
    """bf16 only where the hardware has it: emulated, it is many times slower than fp32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
