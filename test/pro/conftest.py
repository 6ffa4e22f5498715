import pytest

import pypto


@pytest.fixture(autouse=True)
def checked(tmp_path_factory, monkeypatch):
    """Every kernel runs under the checker, with none of the developer's settings."""
    monkeypatch.setenv("PTO_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pro-cache"))
    for name in ("PTO_TARGET", "PYPTO_JIT_ARCH", "PYPTOPRO_JIT_ARCH"):
        monkeypatch.delenv(name, raising=False)
    with pypto.options(check=True):
        yield
