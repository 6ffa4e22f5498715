import pytest
from hypothesis import HealthCheck, settings

import pypto

pytest.register_assert_rewrite("support")

# The first example of a test compiles, and the `target` fixture holds for all of them.
settings.register_profile(
    "ptoc",
    deadline=None,
    max_examples=25,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.differing_executors],
)
settings.load_profile("ptoc")


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """An empty cache, and none of the developer's settings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PTO_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("PTO_TARGET", raising=False)
        yield


@pytest.fixture(params=["a2a3", "a5", "cpu"])
def target(request, monkeypatch):
    """Runs a test on each target, checked, with no more order than the chips' runtime infers."""
    if request.param != "cpu":
        monkeypatch.setenv("PTO_STRICT", "1")
    with pypto.options(target=request.param, check=True):
        yield request.param
