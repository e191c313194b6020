import pytest

from phoasr.core.errors import PhoasrError
from phoasr.training.command_line import parser_for
from phoasr.training.settings import CONFIGS, CtcSettings, WhisperSettings

PLACES = {"dataset": "org/data", "out": "run"}


@pytest.mark.parametrize("file", sorted(CONFIGS.glob("*.yaml")), ids=lambda file: file.stem)
def test_shipped_configs_are_valid(file):
    kind = WhisperSettings if file.stem.startswith("whisper") else CtcSettings
    assert kind.read(file.stem, **PLACES) == kind.read(file, **PLACES)


def test_options_override_a_config():
    line = "--config whisper-3100h --dataset d --out o --learning-rate 2e-5 --no-pack --trackers tensorboard"
    settings = WhisperSettings.read(**vars(parser_for(WhisperSettings).parse_args(line.split())))
    assert (settings.epochs, settings.batch_size, settings.warmup_steps) == (15, 64, 5000)
    assert (settings.learning_rate, settings.pack, settings.trackers) == (2e-5, False, ["tensorboard"])


@pytest.mark.parametrize("kind", [WhisperSettings, CtcSettings])
def test_help_describes_every_setting(kind):
    assert all(field.description for field in kind.model_fields.values())
    assert "--gradient-checkpointing" in parser_for(kind).format_help()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "own.yaml").write_text("# của tôi\r\nmodel: m\r\n\r\nlearning-rate: 1e-5\r\n", encoding)
    assert WhisperSettings.read(tmp_path / "own.yaml", **PLACES).learning_rate == 1e-5


@pytest.mark.parametrize(
    ("text", "cause"),
    [("epoks: 3", "epoks"), ("epochs: 0", "epochs"), ("- 3", "must hold"), ("a: [", "not valid YAML"), ("", "model")],
)
def test_a_bad_config_is_named(tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(PhoasrError, match=cause):
        WhisperSettings.read(tmp_path / "own.yaml", **PLACES)
