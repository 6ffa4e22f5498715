"""What a type checker must refuse. `./build.sh lint` checks this file."""

from typing import Annotated

import pypto
import pypto.language as pl
import pypto_pro.language as pro


def mistakes(x: pypto.Tensor) -> None:
    x.softmx(-1)  # type: ignore[attr-defined]
    pypto.softmx(x, -1)  # type: ignore[attr-defined]
    (x + x).sum(axis=0)  # type: ignore[call-arg]


def more_mistakes(x: pl.Out[Annotated[pl.Tensor, [16, 64], pl.FP32]]) -> None:
    pl.col_summ(x)  # type: ignore[attr-defined]
    pl.tile.creat([16, 64], pl.FP32)  # type: ignore[attr-defined]
    pl.at(level=pl.Level.CORE_GRUP)  # type: ignore[attr-defined]
    pro.make_tile(x, adr=0)  # type: ignore[call-arg]
