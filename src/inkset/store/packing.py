"""A turn's record as it is stored: JSON, deflated. The checksum also shows any damage."""

import zlib

import msgspec

from inkset.conversation.turns import Turn

# What nearly every record repeats. It is part of the format, so it never changes.
_DICTIONARY = (
    b'"kind":"tool_call","call":{"name":"","state":"done","result":"reasoning","attributes":{'
    b'"metadata":{"model":"openai:","context_window":16384,"context_from":"'
    b'{"id":"","state":"completed","error":null,"prompt":{"parts":[{"id":"text","kind":"text",'
    b'"text":""}],"usage":{"input":0,"output":0},"finish":null,"metadata":{},"requests":{},'
    b'"status":"","follow_ups":[],"custom":[]},"answer":{"parts":[{"id":"~0","kind":"text",'
    b'"finish":"stop","custom":[]},"parent":null,"position":1,"time":'
)
_decoder = msgspec.json.Decoder(Turn)


def packed(turn: Turn) -> bytes:
    # Little working memory: clearing more would cost more than packing a short record.
    packer = zlib.compressobj(level=1, memLevel=4, zdict=_DICTIONARY)
    return packer.compress(msgspec.json.encode(turn)) + packer.flush()


def unpacked(record: bytes) -> Turn:
    """Raises `ValueError` if it is damaged."""
    unpacker = zlib.decompressobj(zdict=_DICTIONARY)
    try:
        data = unpacker.decompress(record)
    except (zlib.error, TypeError) as error:
        raise ValueError(error) from error
    if not unpacker.eof:
        raise ValueError("it is cut short")
    return _decoder.decode(data)
