"""The exceptions that dnfcount raises."""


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
