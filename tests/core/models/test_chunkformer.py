import importlib.util
import json

import numpy as np
import pytest
import torch
import yaml

from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.recognisers import is_chunkformer, load_recogniser

INSTALLED = importlib.util.find_spec("chunkformer") is not None
PIECES = ["<blank>", "<unk>", "▁xin", "▁chào", "▁b", "ạn"]
LAYERS = {"attention_heads": 2, "linear_units": 16, "num_blocks": 1}
CONFIG = {
    "input_dim": 80,
    "output_dim": len(PIECES),
    "encoder_conf": LAYERS | {"output_size": 16, "cnn_module_norm": "layer_norm", "dynamic_conv": True},
    "decoder_conf": LAYERS,
}
FILES = {
    "config.yaml": yaml.safe_dump(CONFIG).encode(),
    "vocab.txt": "".join(f"{piece} {id}\n" for id, piece in enumerate(PIECES)).encode(),
    "global_cmvn": json.dumps({"mean_stat": [15] * 80, "var_stat": [230] * 80, "frame_num": 1}).encode(),
}


def test_all_of_its_files_are_downloaded(hub):
    hub.seed("org/chunkformer", FILES | {"pytorch_model.pt": b"weights", "demo.wav": b"sound"}, repo_type="model")
    assert {file.name for file in model_folder("org/chunkformer").iterdir()} == {*FILES, "pytorch_model.pt"}
    assert is_chunkformer("org/chunkformer")


@pytest.fixture
def folder(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.mark.skipif(INSTALLED, reason="chunkformer is installed")
def test_the_missing_extra_is_named(folder):
    with pytest.raises(PhoasrError, match=r"\[chunkformer\]"):
        load_recogniser(str(folder))


@pytest.mark.skipif(not INSTALLED, reason="needs the chunkformer extra")
def test_a_random_model_writes_the_same_for_a_clip_in_any_batch(folder, capsys):
    from chunkformer import ChunkFormerModel

    torch.manual_seed(0)
    torch.save(ChunkFormerModel(CONFIG).model.state_dict(), folder / "pytorch_model.bin")
    rng = np.random.default_rng(0)
    clips = [rng.normal(0, 0.1, round(seconds * 16_000)).astype(np.float32) for seconds in (0.1, 2, 30)]
    recogniser = load_recogniser(str(folder))
    together = recogniser.transcribe(clips, "vi")
    assert together == [recogniser.transcribe([clip], "vi")[0] for clip in clips]
    assert len(together[2].text) > len(together[1].text) > 0
    assert "▁" not in together[2].text
    assert "it/s" not in capsys.readouterr().err
