"""Workers behind a Dask scheduler."""

import logging
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

from dnfcount.errors import InputError, OptionError

CONNECT_SECONDS = 10


class _WhileConnected(Executor):
    """Dask's own executor takes tasks after losing its scheduler, and never settles them."""

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if self._client.status != "running":
            raise ConnectionError("the scheduler has gone")
        future: Future[Any] = self._executor.submit(function, *args, **kwargs)
        return future


class Cluster:
    """A `Workers`. The scheduler reruns the tasks of a worker that dies."""

    shares_disk = False

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise OptionError('--cluster needs Dask: run pip install ".[cluster]"') from None
        logging.disable(logging.ERROR)  # faults become result rows
        warnings.filterwarnings("ignore", "Sending large graph")
        connect: Any = Client
        try:
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as problem:
            raise InputError(f"no Dask scheduler answers at {address}: {problem}") from None
        self.executor = _WhileConnected(self._client)
        self.width = max(2, sum(self._client.nthreads().values()))

    def share(self, value: Any) -> Any:
        """A task's result rather than scattered data, so that it outlives any one worker."""
        return self._client.submit(_itself, value, pure=False)

    def interrupt(self) -> bool:
        return False

    def restart(self) -> None:
        """The scheduler sees to that."""

    def close(self) -> None:
        self._client.close()


def _itself(value: Any) -> Any:
    return value
