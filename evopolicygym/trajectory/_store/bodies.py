"""A trajectory's body in the tables. A large one has its columns apart, in chunks.

So no value nears SQLite's limit, and neither a writer nor a reader holds more than a chunk.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import partial
from typing import Final

import zstandard

from evopolicygym._base.packing import decode
from evopolicygym._records.paging import CHUNK_BYTES, HELD_BYTES, Chunk, Paged, spans
from evopolicygym._records.transitions import Columns
from evopolicygym.trajectory._fields import Fields, from_columns
from evopolicygym.trajectory._packing import Packed, encode, packed_pieces
from evopolicygym.trajectory._store.database import Database

_SMALL: Final = 2048  # bytes; below this, building a Huffman table takes longer than all the rest


class _Codec(threading.local):
    """Making a context takes longer than reading a short body, and threads cannot share one."""

    def __init__(self) -> None:
        self.decompress = zstandard.ZstdDecompressor().decompress
        self.thorough, self.quick = (
            zstandard.ZstdCompressor(level=level, write_checksum=True) for level in (1, -1)
        )


_codec: Final = _Codec()


def write_body(database: Database, position: int, packed: Packed) -> None:
    steps = packed.trajectory.transitions
    if steps.is_paged:
        encoded = _write_columns(database, position, packed, spans(*steps.columns.values()))
    elif len(encoded := encode(packed.body)) > HELD_BYTES and steps.columns:
        stride = CHUNK_BYTES * len(steps) // len(encoded) + 1
        cuts = [slice(at, min(at + stride, len(steps))) for at in range(0, len(steps), stride)]
        encoded = _write_columns(database, position, packed, cuts)
    database.insert("INSERT INTO bodies VALUES (?, ?)", (position, _compress(encoded)))


def _write_columns(database: Database, position: int, packed: Packed, cuts: list[slice]) -> bytes:
    """Gives the body that then stands for them."""
    columns = packed.trajectory.transitions.columns
    for name, column in columns.items():
        for number, piece in enumerate(packed_pieces(name, column, cuts)):
            row = position, name, number, _compress(encode(piece))
            database.insert("INSERT INTO chunks VALUES (?, ?, ?, ?)", row)
    ends = [cut.stop for cut in cuts]
    return encode({**packed.body, "transitions": list(columns), "chunk_ends": ends})


def _compress(encoded: bytes) -> bytes:
    return (_codec.quick if len(encoded) < _SMALL else _codec.thorough).compress(encoded)


def read_body(database: Database, position: int) -> tuple[Fields, Columns | None]:
    """The body, and its columns if they are apart.

    Those are checked and copied to temporary files, so that they outlive the connection.
    """
    ((content,),) = database.execute("SELECT body FROM bodies WHERE position = ?", (position,))
    body = decode(_codec.decompress(content))
    if "chunk_ends" not in body:
        return body, None
    ends = body.pop("chunk_ends")

    def copy(name: str, number: int) -> Chunk:
        query = "SELECT content FROM chunks WHERE (position, name, number) = (?, ?, ?)"
        ((content,),) = database.execute(query, (position, name, number))
        _codec.decompress(content)  # for its checksum
        return Chunk(content)

    return body, {
        name: Paged([copy(name, n) for n in range(len(ends))], ends, partial(_unpack, name))
        for name in body["transitions"]
    }


def _unpack(name: str, content: bytes) -> Sequence[object]:
    return from_columns({name: decode(_codec.decompress(content))})[name]
