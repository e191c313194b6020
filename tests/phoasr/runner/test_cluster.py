import importlib.util
import threading
import time

import fsspec
import pytest

import phoasr
from phoasr.core.errors import PhoasrError
from phoasr.runner.store import Store
from support.builds import NO_MODELS, read_build, speakers, write_corpus

SETTINGS = NO_MODELS | {"build.shard_rows": 8, "balance.speaker_minutes": 1 / 60}


@pytest.fixture
def source(tmp_path):
    return write_corpus(tmp_path / "a", [*speakers(5), {"audio": "absent.wav"}])


@pytest.fixture
def s3(monkeypatch, tmp_path):
    """The URL of an empty bucket on an S3 server on loopback."""
    s3fs = pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    fsspec.filesystem("s3").mkdir(bucket := f"bucket-{time.time_ns()}")
    yield f"s3://{bucket}"
    server.stop()


@pytest.fixture
def ray_nodes(monkeypatch):
    """A cluster on loopback: a head that does no work, and two nodes that do."""
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the ray extra")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Despite its name, this keeps Ray to 127.0.0.1 on Linux too.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # That process asks cloud metadata addresses where it runs, even with the dashboard and usage statistics off.
    monkeypatch.setattr(Node, "start_api_server", lambda *arguments, **options: None)
    small = {"node_ip_address": "127.0.0.1", "object_store_memory": 80 << 20, "include_dashboard": False}
    health = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 1000, "health_check_failure_threshold": 3}
    cluster = Cluster()
    try:
        cluster.add_node(num_cpus=0, no_monitor=True, _system_config=health, **small)
        yield cluster, [cluster.add_node(num_cpus=1, **small) for _ in range(2)]
    finally:
        cluster.shutdown()


def download(url, folder):
    fsspec.filesystem("s3").get(url, str(folder), recursive=True)
    return folder


def test_a_build_on_s3_has_the_rows_of_a_local_one(source, s3, tmp_path):
    phoasr.build(source, f"{s3}/out", settings=SETTINGS | {"split.seed": 1})
    remote = phoasr.build(source, f"{s3}/out", settings=SETTINGS)
    assert remote == phoasr.build(source, tmp_path / "local", settings=SETTINGS)
    assert read_build(download(f"{s3}/out", tmp_path / "copy")) == read_build(tmp_path / "local")


def test_on_s3_other_data_and_other_machines_builds_are_respected(source, s3):
    fsspec.filesystem("s3").pipe(f"{s3}/theirs/notes.txt", b"mine")
    with pytest.raises(PhoasrError, match="not a build"):
        phoasr.build(source, f"{s3}/theirs", settings=SETTINGS)
    Store(f"{s3}/out").write_json(".phoasr/lease.json", {"host": "another-machine", "until": time.time() + 60})
    with pytest.raises(PhoasrError, match=r"Another build .* from another-machine"):
        phoasr.build(source, f"{s3}/out", settings=SETTINGS)


@pytest.mark.slow
def test_two_ray_nodes_on_s3_give_the_same_rows_though_one_dies(s3, ray_nodes, tmp_path, capsys):
    cluster, nodes = ray_nodes
    source = write_corpus(tmp_path / "a", speakers(24))
    store = Store(f"{s3}/out")

    def kill_a_node_mid_run():
        while sum("-balance-" in path for path in store.sizes(".phoasr/sources/a/columns")) < 3:
            time.sleep(0.2)
        cluster.remove_node(nodes[0], allow_graceful=False)

    threading.Thread(target=kill_a_node_mid_run, daemon=True).start()
    phoasr.build(source, f"{s3}/out", settings=SETTINGS, ray=cluster.address)
    assert "A worker was lost" in capsys.readouterr().err
    phoasr.build(source, tmp_path / "local", settings=SETTINGS)
    assert read_build(download(f"{s3}/out", tmp_path / "copy")) == read_build(tmp_path / "local")
