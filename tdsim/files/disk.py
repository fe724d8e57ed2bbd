"""Text to and from the disk, with failures put in a user's words."""

import errno
import os
import secrets
import shutil
from pathlib import Path

from tdsim.errors import TdsimError

MAX_BYTES = 16_000_000


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TdsimError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise TdsimError(f"{path}: this is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    if len(text) > MAX_BYTES:
        raise TdsimError(f"{path}: the file is larger than the limit of {MAX_BYTES // 10**6} MB.")
    return text


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file all at once: whatever goes wrong, it holds the old content or the new."""
    target = path.resolve()
    draft = target.parent / f".tdsim-{secrets.token_hex(6)}.tmp"
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "The file is read-only")
        if target.exists() and not target.is_file():
            raise OSError(errno.EINVAL, "It is not an ordinary file")
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TdsimError(f"{path}: cannot be saved: {error.strerror}. Nothing there was changed.") from None
