"""One spec file as text, whichever way it was saved."""

import bisect
import codecs
import re
from pathlib import Path

from evalspec.errors import InputError, Place

LARGEST_FILE = 1_000_000

# UTF-32 comes first because its mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Source:
    """A file's text, which turns an offset into a line and a column."""

    def __init__(self, name: str, text: str):
        self.name = name
        self.text = text
        self.lines = text.split("\n")
        self._starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def place(self, start: int, end: int | None = None) -> Place:
        row = bisect.bisect_right(self._starts, start) - 1
        line, column = self.lines[row], start - self._starts[row]
        length = 1 if end is None else max(1, min(end - start, len(line) - column))
        return Place(self.name, row + 1, column + 1, length, line)


def read_source(path: Path, name: str) -> Source:
    """`name` is what messages call the file."""
    place = Place(name)
    try:
        if not path.is_file():
            what = "a folder" if path.is_dir() else "a broken link" if path.is_symlink() else "not a regular file"
            raise InputError(f"this should be a spec file, but it is {what}", place, "replace it or remove it")
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror or error}", place, "check its permissions") from None
    if len(content) > LARGEST_FILE:
        raise InputError("the file is past the limit of 1 MB for a spec", place, "move data out of the spec folder")
    if content.startswith((b"PK\x03\x04", b"{\\rtf", b"\xd0\xcf\x11\xe0", b"%PDF")):
        raise InputError("this is a word processor's document, not plain text", place, "save it as plain text (UTF-8)")
    return Source(name, decode(content))


def decode(content: bytes) -> str:
    """Text with `\\n` line endings. Bytes that mean nothing become NUL, which the YAML reader refuses by place."""
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), None)
    if encoding is None and content[:2].count(0) == 1:
        encoding = "utf-16-le" if content[0] else "utf-16-be"
    if encoding:
        text = content.decode(encoding, "replace").replace("\ufffd", "\0")
    else:  # Line by line, since a file that two editors have touched may hold both encodings.
        text = "".join(map(_decode_line, content.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)))
    return re.sub("\r{1,2}\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a"))


def _decode_line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", "replace").replace("\ufffd", "\0")
