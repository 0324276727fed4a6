"""An output file that only one run at a time may write."""

import errno
import fcntl
import os
import stat
from contextlib import suppress
from typing import BinaryIO

from dnfcount.batch.files import write_whole, writing
from dnfcount.errors import OptionError


class LockedFile:
    """The lock is a POSIX one, which workers do not inherit and which ends with the process."""

    def __init__(self, path: str, resume: bool) -> None:
        self.path = path
        self._regular = os.path.isfile(path) or not os.path.exists(path)
        with writing(path):
            self._file = self._locked(resume) if self._regular else open(path, "wb", 0)  # noqa: SIM115

    def read(self) -> str:
        if not self._regular:
            return ""
        self._file.seek(0)
        return self._file.read().decode(errors="surrogateescape")

    def append(self, text: str) -> None:
        with writing(self.path):
            _write(self._file, text)

    def replace(self, text: str) -> None:
        """In one step, so that a crash leaves either the old content or the new."""
        import tempfile

        path = os.path.realpath(self.path)
        with writing(self.path):
            descriptor, name = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".dnfcount")
            copy = open(descriptor, "r+b", 0)  # noqa: SIM115
            try:
                fcntl.lockf(copy, fcntl.LOCK_EX)
                _write(copy, text)
                with suppress(PermissionError):  # some file systems have no modes
                    os.chmod(name, stat.S_IMODE(os.fstat(self._file.fileno()).st_mode))
                os.fsync(descriptor)
                os.replace(name, path)
            except BaseException:
                copy.close()
                with suppress(FileNotFoundError):
                    os.unlink(name)
                raise
        self._file.close()
        self._file = copy

    def close(self) -> None:
        self._file.close()

    def _locked(self, resume: bool) -> BinaryIO:
        while True:
            try:
                file = open(os.path.realpath(self.path), "a+b" if resume else "x+b", 0)  # noqa: SIM115
            except FileExistsError:
                raise OptionError(
                    f"{self.path} exists: add --resume, or name another file"
                ) from None
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as problem:
                file.close()
                if problem.errno not in (errno.EACCES, errno.EAGAIN):
                    raise
                raise OptionError(
                    f"{self.path} is in use by another run: wait for it, or name another file"
                ) from None
            # The last holder may have replaced the file between our opening and our locking.
            if os.path.samestat(os.fstat(file.fileno()), os.stat(self.path)):
                return file
            file.close()


def _write(file: BinaryIO, text: str) -> None:
    write_whole(file.fileno(), text.encode(errors="surrogateescape"))
