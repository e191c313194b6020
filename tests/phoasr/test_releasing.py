import pytest
from huggingface_hub import ModelCard

from phoasr.core.errors import PhoasrError
from phoasr.releasing import MODELS, release
from support.builds import NO_MODELS, speakers, write_corpus
from support.training import tiny_wav2vec2, tiny_whisper


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return {
        "whisper.model": str(tiny_whisper(tmp_path_factory.mktemp("whisper"))),
        "wav2vec2.model": str(tiny_wav2vec2(tmp_path_factory.mktemp("wav2vec2"))),
        "wav2vec2.mask_feature_length": 4,
        "max_steps": 1,
        "batch_size": 2,
    }


@pytest.mark.slow
def test_the_dataset_and_three_models_trained_on_it_reach_the_hub(small, hub, tmp_path):
    source = write_corpus(tmp_path / "talks", speakers(6, each=2, license="cc-by-4.0"), seconds=1)
    versions = release("org", [source], out=tmp_path / "release", tag="v2", training=small, settings=NO_MODELS)
    assert versions == ["org/phoasr@v2", *(f"org/phoasr-{name}@v2" for name in MODELS)]
    for name in MODELS:
        files = hub.files(f"org/phoasr-{name}", "v2", "model")
        result = ModelCard(files["README.md"].decode()).data.eval_results[0]
        assert "model.safetensors" in files and hub.repo(f"org/phoasr-{name}", "model").private
        assert (result.dataset_config, result.dataset_revision) == (
            name.split("-")[1],
            hub.repo("org/phoasr").tags["v2"],
        )


@pytest.mark.parametrize(("training", "cause"), [({"whisper.epoks": 1}, "epoks"), ({}, "already has the tag")])
def test_what_would_fail_at_the_end_fails_before_the_build(hub, tmp_path, training, cause):
    hub.seed("org/phoasr-wav2vec2-469h", {"README.md": b""}, repo_type="model", tag="v1", private=True)
    with pytest.raises(PhoasrError, match=cause):
        release("org", out=tmp_path / "release", training=training)
    assert not (tmp_path / "release").exists()
