"""Writing a file whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from shutil import copymode
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{str(path)!r} is a folder; give the name of a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(
            f"Cannot write {str(path)!r}: create the folder {str(target.parent)!r} first."
        )
    # Beside the target, because a rename is atomic only within one file system.
    with TemporaryDirectory(dir=target.parent, prefix=".sccd-") as folder:
        draft = Path(folder) / Path(path).name
        yield draft
        if target.exists():
            copymode(target, draft)
        draft.replace(target)
