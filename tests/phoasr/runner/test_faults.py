import errno
import os
import random
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

import phoasr
from phoasr.core.errors import PhoasrError
from phoasr.runner.devices import Devices
from phoasr.runner.store import Store
from phoasr.runner.workers import Pool, Process
from support.builds import NO_MODELS, read_build, read_config, speakers, stamps, write_corpus

SETTINGS = NO_MODELS | {"build.shard_rows": 8, "balance.speaker_minutes": 1 / 60}

# A script without a `__main__` guard. Decoding fails on two files, in workers started afresh too.
FAILING_DECODER = """
import ctypes, os, soundfile
_open = soundfile.SoundFile.__init__
def open_badly(self, file, *arguments, **options):
    if str(file).endswith("/3.wav"):
        os.kill(os.getpid(), 11)
    if str(file).endswith("/7.wav"):
        ctypes.PyDLL(None).sleep(600)
    if str(file).endswith("/9.wav"):
        raise ValueError
    _open(self, file, *arguments, **options)
soundfile.SoundFile.__init__ = open_badly
"""


@pytest.fixture
def source(tmp_path):
    return write_corpus(tmp_path / "a", [*speakers(13), {"audio": "absent.wav"}])


@pytest.fixture
def undisturbed(source, tmp_path):
    phoasr.build(source, tmp_path / "undisturbed", settings=SETTINGS)
    return read_build(tmp_path / "undisturbed")


def start(source, out, settings=SETTINGS):
    options = [f"--set={key}={value}" for key, value in settings.items()]
    command = [sys.executable, "-m", "phoasr", "build", source, "--out", str(out), *options]
    # A suite that was started in the background passes SIGINT on as ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=heed)


def wait_for_files(process, out, count):
    """Until the build has written `count` files, or has ended."""
    seen = set()
    while process.poll() is None and len(seen) < count:
        seen |= {name for _, _, names in os.walk(out) for name in names if name.endswith(".parquet")}
        time.sleep(0.001)


def kill_and_rerun(source, out, undisturbed, files, signal_number=signal.SIGKILL):
    with start(source, out) as process:
        wait_for_files(process, out, files)
        process.send_signal(signal_number)
        errors = process.communicate()[1]
    finished = stamps(out, "**/columns/*") | stamps(out, "data/**/*.parquet")
    phoasr.build(source, out, settings=SETTINGS)
    assert read_build(out) == undisturbed
    assert finished <= stamps(out)
    return errors


@pytest.mark.parametrize("kills", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_a_killed_build_goes_on_to_the_same_rows(kills, source, undisturbed, tmp_path):
    for files in random.Random(kills).sample(range(1, 55), kills):
        kill_and_rerun(source, tmp_path / f"out{files}", undisturbed, files)


def test_ctrl_c_ends_plainly_and_loses_nothing(source, undisturbed, tmp_path):
    errors = kill_and_rerun(source, tmp_path / "out", undisturbed, 4, signal.SIGINT)
    assert "interrupted" in errors and "Traceback" not in errors


def test_a_full_disk_during_a_rebuild_loses_nothing(source, undisturbed, tmp_path, monkeypatch):
    out, sync = tmp_path / "out", os.fsync
    phoasr.build(source, out, settings=SETTINGS | {"split.seed": 1, "balance.seed": 1})
    cleaned = stamps(out, "**/columns/*-clean-*")
    failures = 0
    while not failures or not (out / "build.json").exists() or read_build(out) != undisturbed:
        room = iter(range(9))

        def fill_up(file, room=room):
            if next(room, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            sync(file)

        monkeypatch.setattr(os, "fsync", fill_up)
        try:
            phoasr.build(source, out, settings=SETTINGS)
        except OSError:
            failures += 1
            assert failures < 20
    assert failures > 2 and stamps(out, "**/columns/*-clean-*") == cleaned


def test_a_decoder_that_crashes_or_hangs_costs_one_row(tmp_path):
    source = write_corpus(tmp_path / "a", speakers(4))
    (tmp_path / "sitecustomize.py").write_text(FAILING_DECODER)
    settings = NO_MODELS | {"build.decode_seconds": 5, "build.workers": 1}
    (tmp_path / "script.py").write_text(f"import phoasr\nphoasr.build({source!r}, 'out', settings={settings})")
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, check=True)
    assert {id: row["rejected"] for id, row in read_config(tmp_path / "out", "rejects").items()} == {
        "a-3": "clean: broken audio (the decoder crashed or hung)",
        "a-7": "clean: broken audio (the decoder crashed or hung)",
        "a-9": "clean: broken audio (the decoder raised ValueError)",
    }


def test_a_second_build_into_one_folder_is_refused(source, tmp_path):
    with Store(tmp_path / "out").claimed(), pytest.raises(PhoasrError, match="Another build"):
        phoasr.build(source, tmp_path / "out", settings=SETTINGS)


@pytest.mark.parametrize("out", ["b", "b/0.wav"])
def test_what_is_not_a_build_is_left_alone(out, source, tmp_path):
    write_corpus(tmp_path / "b", speakers(1))
    before = stamps(tmp_path, "**/*")
    with pytest.raises(PhoasrError, match="not a build"):
        phoasr.build(source, tmp_path / out, settings=SETTINGS)
    assert stamps(tmp_path, "**/*") == before


def test_a_build_is_not_rebuilt_from_itself(undisturbed, tmp_path):
    with pytest.raises(PhoasrError, match="holds one of the sources"):
        phoasr.build(tmp_path / "undisturbed", tmp_path / "undisturbed", settings=SETTINGS)


def test_a_build_of_another_format_is_refused(source, undisturbed, tmp_path):
    (tmp_path / "undisturbed/.phoasr/state.json").write_text('{"format_version": 99}')
    with pytest.raises(PhoasrError, match="format 99"):
        phoasr.build(source, tmp_path / "undisturbed", settings=SETTINGS)


def test_one_process_for_each_device_gives_the_same_rows_though_one_is_killed(
    source, undisturbed, tmp_path, monkeypatch
):
    pool = Pool([Process({"CUDA_VISIBLE_DEVICES": name}) for name in "01"])
    try:
        assert {pool.call(os.getenv, "CUDA_VISIBLE_DEVICES") for _ in range(2)} == {"0", "1"}
        os.kill(pool.call(os.getpid), signal.SIGKILL)
        monkeypatch.setattr(Devices, "pool", lambda self, with_models: pool)
        phoasr.build(source, tmp_path / "out", settings=SETTINGS)
    finally:
        pool.close()
    assert read_build(tmp_path / "out") == undisturbed
