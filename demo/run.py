"""Builds a small dataset, tunes whisper-tiny on it for a few steps, and transcribes a clip with the result."""

import argparse
import shutil
from pathlib import Path

import phoasr
from phoasr.core.exits import plain_errors
from phoasr.core.loading import open_dataset
from phoasr.runner.summary import describe

SAMPLE = Path(__file__).with_name("sample") / "synthetic-sample.jsonl"


def run(source: str, out: Path, limit: int | None) -> None:
    dataset, model, clip = out / "dataset", out / "model", out / "clip.flac"
    print(f"1. Building a dataset from {source}\n", flush=True)
    print(describe(phoasr.build([source], dataset, recipe="light", limit=limit)))

    print("\n2. Tuning whisper-tiny for a few steps\n", flush=True)
    # The last demo's model belongs to its own dataset.
    shutil.rmtree(model, ignore_errors=True)
    phoasr.train_whisper(
        model="openai/whisper-tiny",
        dataset=str(dataset),
        out=model,
        max_steps=4,
        batch_size=8,
        learning_rate=1e-5,
        validation_rows=8,
        test_rows=8,
    )

    splits = open_dataset(dataset).splits
    row = splits.get("test", splits["train"])[0]
    clip.write_bytes(row["audio"]["bytes"])
    heard = phoasr.transcribe(clip, model)
    print(f"\n3. One clip, transcribed by the tuned model\n\nIn the dataset: {row['text']}")
    print(f"Heard:          {heard['text']}\n")
    for word in heard["words"]:
        print(f"  {word['start']:5.2f} to {word['end']:5.2f} s  {word['word']}")
    print(f"\nDataset: {dataset}\nReport:  {dataset / 'report.html'}\nModel:   {model}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default=str(SAMPLE), help="your Vietnamese data (default: the sample)")
    parser.add_argument("--limit", type=int, help="read only this many rows")
    arguments = parser.parse_args()
    with plain_errors():
        run(arguments.source, Path("out", f"demo-{Path(arguments.source).resolve().stem}"), arguments.limit)
