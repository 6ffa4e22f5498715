"""The chips as PyPTO describes them: dies of clusters of cores, each with its count."""

import enum
from dataclasses import dataclass
from typing import Self

from .._core.machine import CHIPS

CoreType = enum.Enum("CoreType", "VECTOR CUBE")


@dataclass(frozen=True, eq=False)
class Core:
    core_type: CoreType


@dataclass(frozen=True, eq=False)
class Cluster:
    core_counts: dict[Core, int]


@dataclass(frozen=True, eq=False)
class Die:
    cluster_counts: dict[Cluster, int]


@dataclass(frozen=True, eq=False)
class SoC:
    die_counts: dict[Die, int]


class Backend:
    target: str

    @classmethod
    def instance(cls) -> Self:
        return cls()

    @property
    def soc(self) -> SoC:
        cluster = Cluster({Core(CoreType.CUBE): 1, Core(CoreType.VECTOR): 2})
        return SoC({Die({cluster: CHIPS[self.target].clusters}): 1})


class Backend910B(Backend):
    target = "a2a3"


class Backend950(Backend):
    target = "a5"
