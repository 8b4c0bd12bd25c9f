"""Hashes that decide targets, model noise and whether two requests are the same.

Their values are part of the stored format, so they must not depend on a class's or a field's name.
"""

from hashlib import blake2b, sha256

from psychophysics.stimuli.timeline import Box, Frame, Timeline


def encode_hash_input(value: object) -> str:
    """Return the canonical text of a literal, a box, a timeline, or nested containers of them."""
    match value:
        case Box():
            return "Box(x={}, y={}, width={}, height={})".format(*map(encode_hash_input, value))
        case Frame():
            fields = map(encode_hash_input, (value.role, value.file, value.ms))
            return "Frame(role={}, file={}, ms={})".format(*fields)
        case Timeline():
            fields = map(encode_hash_input, (value.frames, value.box))
            return "Timeline(frames={}, box={})".format(*fields)
        case (item,) if isinstance(value, tuple):
            return f"({encode_hash_input(item)},)"
        case tuple():
            return f"({', '.join(map(encode_hash_input, value))})"
        case list():
            return f"[{', '.join(map(encode_hash_input, value))}]"
        case dict():
            pairs = (": ".join(map(encode_hash_input, pair)) for pair in value.items())
            return f"{{{', '.join(pairs)}}}"
        case None | int() | float() | str():
            return repr(value)
    raise TypeError(f"Cannot hash a {type(value).__name__}: convert it to literals first.")


def compute_digest(*values: object) -> str:
    """Return the hexadecimal SHA-256 of `values`."""
    return sha256(encode_hash_input(values).encode()).hexdigest()


def hash_to_unit_interval(*values: object) -> float:
    """Return a uniform number in [0, 1) that depends on `values` alone, not on row ids."""
    digest = blake2b(encode_hash_input(values).encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48
