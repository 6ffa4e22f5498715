"""What `torch_npu.profiler` holds. It lists PyPTO kernels, with the cost model's times."""

import csv
import enum
import json
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import torch
from torch.profiler import ProfilerAction

from .._core import cache
from .._core.arguments import HostTensor
from ..toolkit import device, profile as profiles

__all__ = [
    "AiCMetrics", "ExportType", "ProfilerAction", "ProfilerActivity", "ProfilerLevel",
    "_ExperimentalConfig", "profile", "schedule", "tensorboard_trace_handler",
]  # fmt: skip

ProfilerActivity = enum.Enum("ProfilerActivity", "CPU NPU")
ProfilerLevel = enum.Enum("ProfilerLevel", "Level0 Level1 Level2 Level_none")
ExportType = enum.Enum("ExportType", "Db Text")
AiCMetrics = enum.Enum(
    "AiCMetrics",
    "AiCoreNone PipeUtilization ArithmeticUtilization Memory MemoryL0 MemoryUB "
    "ResourceConflictRatio L2Cache MemoryAccess",
)
_ExperimentalConfig = SimpleNamespace
schedule = torch.profiler.schedule

_COLUMNS = "Step Id,Name,Type,Start Time(us),Duration(us),Input Shapes,Output Shapes,Clock"


class profile:
    """`rows` has a row for each call in the steps that the schedule records."""

    def __init__(
        self,
        *,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[["profile"], None] | None = None,
        **detail: object,
    ) -> None:
        self._schedule = schedule or (lambda step: ProfilerAction.RECORD)
        self._on_ready, self._clock = on_trace_ready, 0.0
        self.step_num = 0
        self.rows: list[list[object]] = []

    def _observe(
        self, program: cache.Program, hosts: Sequence[HostTensor], model: profiles.Summary
    ) -> None:
        if self._schedule(self.step_num) in (ProfilerAction.NONE, ProfilerAction.WARMUP):
            return
        manifest = json.loads((program.directory / "manifest.json").read_bytes())
        shapes: tuple[list[str], list[str]] = [], []
        for parameter, (_, shape, *_) in zip(manifest["parameters"], hosts, strict=True):
            if shape is not None:
                shapes[bool(parameter.get("written"))].append(",".join(map(str, shape)))
        times = (f"{us:.3f}" for us in (self._clock, model.latency_us))
        lists = (f'"{";".join(side)}"' for side in shapes)
        self.rows.append(
            [self.step_num, f"PYPTO_{manifest['name']}", "PyPTO", *times, *lists, "modelled"]
        )
        self._clock += model.latency_us

    def _hand_over(self) -> None:
        if self.rows and self._on_ready:
            self._on_ready(self)
            self.rows = []

    def start(self) -> None:
        device.observers.append(self._observe)

    def step(self) -> None:
        if self._schedule(self.step_num) is ProfilerAction.RECORD_AND_SAVE:
            self._hand_over()
        self.step_num += 1

    def stop(self) -> None:
        device.observers.remove(self._observe)
        self._hand_over()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def tensorboard_trace_handler(
    dir_name: Any = "result_dir", worker_name: str | None = None, **analysis: object
) -> Callable[[profile], None]:
    """Writes kernel_details.csv, where the vendor's profiler does."""

    def write(profiled: profile) -> None:
        run = f"{worker_name or os.getpid()}_{time.time_ns()}_ascend_pt"
        (folder := Path(dir_name, run, "ASCEND_PROFILER_OUTPUT")).mkdir(parents=True)
        with (folder / "kernel_details.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([_COLUMNS.split(","), *profiled.rows])

    return write
