"""Transciphering: upload a file under AES, at its own size, for a server to compute on under BGV.

The client sends its keys once, with the AES key encrypted under BGV. Any file after that costs its
length and a counter. The server runs AES under encryption to take the key stream off, and holds
the file under BGV. Here it returns the XOR of all the bytes, and the file for the client to check.
"""

from __future__ import annotations

import argparse
import functools
import operator
import secrets
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import cyclotome as cy
from cyclotome import aes
from two_processes import Channel, run, timed

DEPTH = 1  # the multiplications that are left for the server, masks included


def server(channel: Channel, size: int, toy: bool) -> None:
    ctx = cy.loads(channel.receive(), allow_insecure=toy)
    key = cy.loads(channel.receive(), ctx)
    circuit = aes.Circuit(depth=DEPTH, m=ctx.params.m, security=ctx.params.security)
    counter, data = channel.receive(), channel.receive()
    with timed(f"server, transciphering {size} bytes"):
        message = circuit.transcipher(key, data, counter=counter)
    with timed("server, summing"):
        checksum = message.sum()  # in GF(2^8), where + is XOR
    channel.send("the checksum", cy.dumps(checksum.compact()))
    channel.send("the file under BGV", cy.dumps(message.compact()))


def main(contents: bytes, security: int | None) -> None:
    def client(channel: Channel, size: int) -> None:
        secret = secrets.token_bytes(16)
        with timed("client, making keys"):
            circuit = aes.Circuit(depth=DEPTH, security=security)
            ctx, sk = circuit.keygen()
            key = circuit.encrypt_key(sk, secret)
        print(circuit, flush=True)
        channel.send("its keys", cy.dumps(ctx))
        channel.send("the AES key under BGV", cy.dumps(key))

        counter = secrets.token_bytes(16)  # a new one for each file
        data = Cipher(algorithms.AES(secret), modes.CTR(counter)).encryptor().update(contents)
        channel.send("the file under AES", counter)
        channel.send("the file under AES", data)

        checksum, message = (sk.decrypt(cy.loads(channel.receive(), ctx)) for _ in range(2))
        if bytes(message) != contents:
            raise SystemExit("The file came back wrong.")
        if checksum != functools.reduce(operator.xor, contents, 0):
            raise SystemExit("The checksum came back wrong.")
        print(f"all {size} bytes came back right, and their XOR is {checksum:#04x}", flush=True)

    run(client, functools.partial(server, toy=security is None), len(contents))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Send a file under AES, and compute on it.")
    parser.add_argument("file", nargs="?", type=Path, default=__file__, help="default: this one")
    parser.add_argument("--toy", action="store_true", help="use a small, insecure ring")
    options = parser.parse_args()
    try:
        file_contents = options.file.read_bytes()
    except OSError as error:
        parser.error(f"cannot read {options.file}: {error.strerror}")
    main(file_contents, security=None if options.toy else 128)
