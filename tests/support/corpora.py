"""Small corpora for tests: tones as clips, and the files that hold or list them."""

import io
import json
import tarfile
import zipfile

import numpy as np
import pyarrow as pa
import soundfile
from pyarrow import parquet


def tone(seconds=0.1, pitch=220, format="WAV", channels=1):
    samples = 0.2 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * 16_000)) / 16_000)
    buffer = io.BytesIO()
    soundfile.write(buffer, np.tile(samples[:, None], channels), 16_000, format=format)
    return buffer.getvalue()


def as_bytes(content):
    """Bytes as they are, text as UTF-8, and a list as JSON lines."""
    if isinstance(content, list):
        content = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in content)
    return content.encode() if isinstance(content, str) else content


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def tar_bytes(files, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return buffer.getvalue()


def zip_bytes(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def parquet_bytes(records, **options):
    """Records, each with a tone for its audio unless it has its own."""
    buffer = io.BytesIO()
    clip = {"audio": {"bytes": tone(), "path": None}}
    parquet.write_table(pa.Table.from_pylist([clip | record for record in records]), buffer, **options)
    return buffer.getvalue()


def columns(rows, *names):
    """The named columns of each row, as a tuple or for one name as the value."""
    return [tuple(row.get(name) for name in names) if len(names) > 1 else row.get(names[0]) for row in rows]
