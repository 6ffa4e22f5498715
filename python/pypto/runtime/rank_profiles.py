"""Runs launches with the profile that was asked for, and puts all ranks on one timeline."""

import collections
import functools
import json
import os
import tempfile
from pathlib import Path
from typing import Any, Self

import _ptoc

from .._core import output
from .._core.errors import UnsupportedError
from .._core.options import Options
from ..toolkit import profile, traces
from ..toolkit.profile import Summary

_SWIMLANES = ("merged_swimlane.json", "CostModelSimulationOutput/merged_swimlane.json")


class Recorder:
    """For one call of a host function. Each launch gets a folder inside the call's."""

    def __init__(self, options: Options) -> None:
        self._options, self._watch = options, profile.current_watch()
        self._scratch = tempfile.TemporaryDirectory() if self._watch else None
        self.runs = not self._watch or self._watch.measures  # or else it is only modelled
        self._folder = Path(self._scratch.name) if self._scratch else None
        if not self._watch and profile.is_wanted(options):
            self._folder = output.new_folder()
        self._counts = collections.Counter[int]()
        self._written: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._scratch:
            self._scratch.cleanup()
        elif self._folder and not failure:
            for name in _SWIMLANES:
                if files := [path for part in self._written if (path := part / name).exists()]:
                    (self._folder / name).parent.mkdir(exist_ok=True)
                    traces.merge(files, self._folder / name)
            print(f"profile: {self._folder}")

    def note_collective(self) -> None:
        if not self.runs:
            raise UnsupportedError("modelling a collective of the host's is not supported")

    def _new_folder(self, rank: int) -> bytes:
        if not self._folder:
            return b""
        earlier = self._counts[rank]
        self._counts[rank] += 1
        self._written.append(self._folder / (f"rank{rank}" + (f"_{earlier}" if earlier else "")))
        return os.fsencode(self._written[-1])

    def run(self, ranks: _ptoc.Ranks, launches: list[Any]) -> float:
        """Gives the seconds that the slowest rank took."""
        requests: list[Any] = [(*launch, self._new_folder(launch[0])) for launch in launches]
        models = not self._watch or not self.runs
        whole = bool(self._options.enable_pmu_trace)
        seconds = ranks.run(requests, *profile.settings(self._options), self.runs, models, whole)
        if self._watch:
            summaries = self._watch.measured if self.runs else self._watch.modelled
            summaries.append(self._slowest(requests))
        return seconds

    def _slowest(self, requests: list[Any]) -> Summary:
        by_rank = collections.defaultdict(list)
        for rank, *_, folder in requests:
            index = json.loads(Path(os.fsdecode(folder), "profile.json").read_bytes())
            summary = index["measured" if self.runs else "modelled"]
            by_rank[rank].append(Summary(*(summary[name] for name in Summary._fields)))
        totals = [functools.reduce(Summary.then, summaries) for summaries in by_rank.values()]
        return max(totals, key=lambda total: total.latency_us)
