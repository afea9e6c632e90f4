"""The files of a data folder, with zip archives seen as folders."""

import hashlib
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO

from ..errors import UserError
from ..media.folders import is_system_file

MAX_MEMBER_BYTES = 2**30

Opener = Callable[[], IO[bytes]]


def fingerprint(folder: Path, names: list[str]) -> str:
    """Changes when a file is added, removed, renamed or written."""
    digest = hashlib.sha256()
    for name in names:
        try:
            status = Path(f"{folder}/{name}").stat()
            digest.update(ascii((name, status.st_size, status.st_mtime_ns)).encode())
        except FileNotFoundError:  # a dangling link, which decoding will name
            digest.update(ascii(name).encode())
    return digest.hexdigest()[:16]


@contextmanager
def opened(folder: Path, names: list[str]) -> Iterator[dict[str, Opener]]:
    """A way to open each file. What is both in an archive and unpacked beside it counts once."""
    archives = [name for name in names if name.lower().endswith(".zip")]
    files: dict[str, Opener] = {
        name: partial(_open, folder, name) for name in names if name not in archives
    }
    with ExitStack() as stack:
        for name in archives:
            try:
                archive = stack.enter_context(zipfile.ZipFile(folder / name))
            except zipfile.BadZipFile as error:
                raise _damaged(folder / name, error) from error
            members = {
                path: member
                for member in archive.infolist()
                if not (path := member.filename.replace("\\", "/")).endswith("/")
                and not any(map(is_system_file, path.split("/")))
            }
            home = _where_unpacked(members, folder, names) if members else None
            home = f"{name[: -len('.zip')]}/" if home is None else home
            for path, member in members.items():
                files.setdefault(home + path, partial(_unpack, archive, member))
        yield dict(sorted(files.items()))


def _where_unpacked(
    members: dict[str, zipfile.ZipInfo], folder: Path, names: list[str]
) -> str | None:
    """The folder that holds the archive's first file, with the very same bytes."""
    path, member = next(iter(members.items()))
    for name in names:
        if (
            f"/{name}".endswith(f"/{path}")
            and zlib.crc32((folder / name).read_bytes()) == member.CRC
        ):
            return name.removesuffix(path)
    return None


def _open(folder: Path, name: str) -> IO[bytes]:
    return (folder / name).open("rb")


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.file_size > MAX_MEMBER_BYTES:
        raise UserError(f"{member.filename} in {archive.filename} is over the limit of 1 GiB.")
    try:
        return BytesIO(archive.read(member))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise _damaged(archive.filename, error) from error


def _damaged(archive: object, error: Exception) -> UserError:
    return UserError(f"{archive} is damaged or cut short ({error}). Delete it and fetch it again.")
