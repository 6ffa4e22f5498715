"""What a type checker must refuse. `./build.sh lint` checks this file."""

import pypto


def mistakes(x: pypto.Tensor) -> None:
    x.softmx(-1)  # type: ignore[attr-defined]
    pypto.softmx(x, -1)  # type: ignore[attr-defined]
    (x + x).sum(axis=0)  # type: ignore[call-arg]
