"""Where compiled code and precomputed tables are kept between runs."""

import getpass
import hashlib
import os
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import platformdirs


def fingerprint(sources: Iterable[Path], *context: object) -> str:
    """A short name that changes whenever a source file or anything in `context` does."""
    digest = hashlib.sha256(repr(context).encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:20]


@cache
def cache_root() -> Path | None:
    """The first usable cache folder, or None when there is none."""
    chosen = os.environ.get("SKILLKIT_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR")
    preferred = Path(chosen) if chosen else platformdirs.user_cache_path("skillkit")
    if _is_writable(preferred):
        return preferred
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    try:
        temporary = Path(tempfile.gettempdir()) / f"skillkit-{user}"
    except FileNotFoundError:
        return None
    return temporary if _is_writable(temporary) and _is_private(temporary) else None


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _is_private(folder: Path) -> bool:
    """Cached code gets executed, so a folder that another user could have filled is refused."""
    status = folder.lstat()
    return not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022)
