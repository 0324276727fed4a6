"""The exceptions that dnfcount raises, and the form of their messages."""


class DnfError(Exception):
    """The base of every error that dnfcount raises on purpose."""


class InputError(DnfError, ValueError):
    """A formula, or evidence about it, cannot be used. The message says where and why."""


class OptionError(DnfError, ValueError):
    """An option is out of range, or does not go with another."""


class UnfinishedError(DnfError):
    """Work ended at a limit of time, memory or effort. Counts turn this into a partial result."""


class InterruptError(UnfinishedError):
    """The caller asked for the work to end."""


def about(*parts: str | None) -> str:
    """A file, a key and a message, apart by colons. Any of them may be missing."""
    return ": ".join(filter(None, parts))


def without_subject(message: str, *names: str | None) -> str:
    """Undoes `about`, for a message that may begin with this file and key."""
    for name in filter(None, names):
        message = message.removeprefix(f"{name}: ")
    return message
