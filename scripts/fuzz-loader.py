"""Fuzzes the loader with atheris. Run it with `make fuzz`; libFuzzer's options may follow.

An input is a key pair's number, a kind and some records. They get right checksums, so that the
changes reach what lies behind those.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cyclotome"]):
    import cyclotome  # noqa: F401

from support.frames import STORED, frame, load, load_and_use, split

SEPARATOR = b"\xff\xfe\xfd\xfc"
PAIRS = sorted(path.parent for path in STORED.glob("*/*/secret-key"))
KEYS = [load(pair / "secret-key", load(pair / "context")) for pair in PAIRS]


def try_one(data: bytes) -> None:
    if len(data) >= 2:
        load_and_use(frame(data[1], data[2:].split(SEPARATOR)), KEYS[data[0] % len(KEYS)])


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, pair in enumerate(PAIRS):
        for path in set(filter(Path.is_file, pair.iterdir())) - set(pair.glob("*.pickle")):
            kind, records = split(path.read_bytes())
            seed = bytes([number, kind]) + SEPARATOR.join(records)
            (corpus / f"{pair.name}-{path.name}").write_bytes(seed)
    atheris.Setup(sys.argv, try_one)
    atheris.Fuzz()
