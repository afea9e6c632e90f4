"""The files of a data folder, with zip archives seen as folders."""

import hashlib
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from ..errors import UserError
from ..media.folders import is_system_file

MAX_MEMBER_BYTES = 2**30
UTF8_FLAG = 0x800

Reader = Callable[[], bytes]
Files = Mapping[str, Reader]  # by path within the data folder


def fingerprint(folder: Path, names: list[str]) -> str:
    """Changes when a file is added, removed, renamed or written."""
    digest = hashlib.sha256()
    for name in names:
        try:
            status = os.stat(f"{folder}/{name}")  # noqa: PTH116 (a Path takes longer to make)
            digest.update(ascii((name, status.st_size, status.st_mtime_ns)).encode())
        except OSError:  # a dangling link, which decoding will name
            digest.update(ascii(name).encode())
    return digest.hexdigest()[:16]


@contextmanager
def opened(folder: Path, names: list[str]) -> Iterator[Files]:
    """A way to read each file. What is both in an archive and unpacked beside it counts once."""
    archives = [name for name in names if name.lower().endswith(".zip")]
    files: dict[str, Reader] = {
        name: partial(_read, folder, name) for name in names if name not in archives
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
                if not (path := _name_of(member)).endswith("/")
                and not any(map(is_system_file, path.split("/")))
            }
            home = _where_unpacked(members, folder, names) if members else None
            home = f"{name[: -len('.zip')]}/" if home is None else home
            for path, member in members.items():
                files.setdefault(home + path, partial(_unpack, archive, member))
        yield dict(sorted(files.items()))


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without the flag that says so, and with accents apart."""
    name = member.filename
    if not member.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")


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


def _read(folder: Path, name: str) -> bytes:
    return (folder / name).read_bytes()


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > MAX_MEMBER_BYTES:
        raise UserError(f"{member.filename} in {archive.filename} is over the limit of 1 GiB.")
    try:
        return archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise _damaged(archive.filename, error) from error


def _damaged(archive: object, error: Exception) -> UserError:
    return UserError(f"{archive} is damaged or cut short ({error}). Delete it and fetch it again.")
