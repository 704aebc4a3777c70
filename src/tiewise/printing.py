"""Readable text where standard output lacks our symbols, as on Windows when it goes to a file or a pipe."""

import codecs
import io
import sys
import unicodedata

_HANDLER = "tiewise_spell"
_SPELLINGS = {
    "→": "->",
    "←": "<-",
    "↔": "<->",
    "∞": "Inf",
    "−": "-",
    "–": "-",
    "±": "+/-",
    "×": "x",
    "·": "*",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "…": "...",
    "²": "^2",
    **dict.fromkeys("‘’", "'"),
    **dict.fromkeys("“”", '"'),
}
_RAW_BYTES = range(0xDC80, 0xDD00)
"""How Python holds the bytes of a file's name that it could not decode."""


def _spelled(character: str) -> bytes:
    """Our symbols and the Greek letters in words. Any other letter keeps its code, so ids stay distinct."""
    if ord(character) in _RAW_BYTES:
        return character.encode("ascii", "surrogateescape")
    name = unicodedata.name(character, "")
    if name.startswith(("GREEK SMALL LETTER", "GREEK CAPITAL LETTER")) and len(name.split()) == 4:
        letter = name.split()[-1].replace("LAMDA", "LAMBDA")
        return (letter.lower() if character.islower() else letter.title()).encode()
    return _SPELLINGS.get(character, character).encode("ascii", "backslashreplace")


def _spell(error: UnicodeError) -> tuple[bytes, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return b"".join(map(_spelled, error.object[error.start : error.end])), error.end


def spell_what_output_lacks() -> None:
    """Change only what would have raised an error. It must be the stream, since pandas prints our tables."""
    codecs.register_error(_HANDLER, _spell)
    stream = sys.stdout
    if (
        isinstance(stream, io.TextIOWrapper)
        and not stream.closed
        and stream.errors in ("strict", "surrogateescape")
        and not codecs.lookup(stream.encoding).name.startswith("utf")
    ):
        stream.reconfigure(errors=_HANDLER)
