"""Converts a Whisper model for CTranslate2, with everything that faster-whisper looks for beside it."""

import tempfile
from pathlib import Path

from phoasr.core.errors import PhoasrError, import_extra
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.recognisers import is_whisper
from phoasr.core.progress import note


def write_ctranslate2(model: str, folder: Path, quantization: str) -> None:
    converters = import_extra("ctranslate2.converters", "ctranslate2")
    from ctranslate2.specs.model_spec import ACCEPTED_MODEL_TYPES
    from transformers import AutoTokenizer, WhisperConfig, WhisperFeatureExtractor

    if quantization not in ACCEPTED_MODEL_TYPES:
        raise PhoasrError(f"There is no quantization {quantization}. Choose from: {', '.join(ACCEPTED_MODEL_TYPES)}.")
    source = model_folder(model)
    if not is_whisper(model):
        raise PhoasrError(f"{model} is not a whole Whisper model, and only those convert. Merge an adapter first.")
    if not any((source / name).is_file() for name in ("tokenizer.json", "vocab.json")):
        raise PhoasrError(
            f"{model} has no tokenizer. Copy tokenizer.json and tokenizer_config.json from its base model."
        )
    generation = source / "generation_config.json"
    if not generation.is_file() or "alignment_heads" not in generation.read_text("utf-8"):
        note(f"{model} names no alignment heads, so word times will be rough. Copy its base's {generation.name}.")
    # The converter deletes and makes again the folder that it is given.
    with tempfile.TemporaryDirectory(dir=folder) as converted:
        converters.TransformersConverter(str(source)).convert(converted, quantization=quantization, force=True)
        for file in Path(converted).iterdir():
            file.rename(folder / file.name)
    # Without these, faster-whisper silently takes whisper-tiny's tokenizer and 80 mel bins.
    AutoTokenizer.from_pretrained(source).backend_tokenizer.save(str(folder / "tokenizer.json"))
    WhisperFeatureExtractor(feature_size=WhisperConfig.from_pretrained(source).num_mel_bins).save_pretrained(folder)
