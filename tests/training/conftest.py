import pytest

from support.training import noise_row, tiny_wav2vec2, tiny_whisper, write_dataset


@pytest.fixture(scope="session")
def whisper(tmp_path_factory):
    return tiny_whisper(tmp_path_factory.mktemp("whisper"))


@pytest.fixture(scope="session")
def wav2vec2(tmp_path_factory):
    return tiny_wav2vec2(tmp_path_factory.mktemp("wav2vec2"))


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    rows = [noise_row(number) for number in range(16)]
    folder = tmp_path_factory.mktemp("private-place") / "noise"
    return write_dataset(folder, train=rows[:11], validation=rows[11:14], test=rows[14:])


@pytest.fixture(autouse=True)
def short_sleep_after_streams(monkeypatch):
    monkeypatch.setattr("datasets.config.SLEEP_TIME_ON_THREADS_SHUTDOWN", 0.05, raising=False)


@pytest.fixture
def quick(dataset, tmp_path):
    """The settings of a run of a few small steps."""
    return {"dataset": str(dataset), "out": tmp_path / "out", "batch_size": 4, "max_steps": 2, "test_rows": 0}
