"""Fuzzes the loader with atheris. Run it with `make fuzz`; libFuzzer's options may follow.

An input is a key pair's number, a kind and some records. They get right checksums, so that the
changes reach what lies behind those. The kind 0 stands for what a party sends: its records replace
those of one stored message or share.
"""

import contextlib
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cyclotome"]):
    import cyclotome as cy
    from cyclotome import multiparty

from support.frames import STORED, frame, load, load_and_use, split
from support.multiparty import Envelope

SEPARATOR = b"\xff\xfe\xfd\xfc"
PAIRS = sorted(path.parent for path in STORED.glob("*/*/secret-key"))
KEYS = [load(pair / "secret-key", load(pair / "context")) for pair in PAIRS]
SENT = sorted(path for path in STORED.glob("*/parties-*/sent/*-party-*"))


def receive(path: Path, records: list[bytes]) -> None:
    """Give a stored party all that was sent with this message or share, which has other records."""
    folder, kind = path.parents[1], path.name.partition("-")[0]
    changed = bytes(Envelope.of(path.read_bytes())._replace(records=records))
    sent = [changed if x == path else x.read_bytes() for x in sorted(path.parent.glob(f"{kind}-*"))]
    with contextlib.suppress(cy.Error):
        if kind == "round":
            load(folder / "committee").context(sent)
            load(folder / "party-0").finish(sent)
        else:
            multiparty.combine(load(folder / "value", load(folder / "joint-context")), sent)


def try_one(data: bytes) -> None:
    if len(data) < 2:
        return
    number, kind, records = data[0], data[1], data[2:].split(SEPARATOR)
    if kind == 0:
        receive(SENT[number % len(SENT)], records)
    else:
        load_and_use(frame(kind, records), KEYS[number % len(KEYS)])


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, pair in enumerate(PAIRS):
        for path in set(filter(Path.is_file, pair.iterdir())) - set(pair.glob("*.pickle")):
            kind, records = split(path.read_bytes())
            seed = bytes([number, kind]) + SEPARATOR.join(records)
            (corpus / f"{pair.name}-{path.name}").write_bytes(seed)
    for number, path in enumerate(SENT):
        seed = bytes([number, 0]) + SEPARATOR.join(Envelope.of(path.read_bytes()).records)
        (corpus / f"{path.parents[1].name}-{path.name}").write_bytes(seed)
    atheris.Setup(sys.argv, try_one)
    atheris.Fuzz()
