import pytest


@pytest.fixture(autouse=True, scope="module")
def _own_folders(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PTO_CACHE_DIR", str(folder / "rank_cache"))
        patch.setenv("PYPTO_PROG_BUILD_DIR", str(folder / "rank_builds"))
        yield


@pytest.fixture
def _checked(monkeypatch):
    monkeypatch.setenv("PTO_CHECK", "1")
