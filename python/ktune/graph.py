"""A run of calls that is captured once, and launched many times."""

from . import _native
from .errors import Error, Status


class Graph:
    """What Device.capture gives. It keeps the arrays of the calls in its `with` block alive."""

    def __init__(self, queue: object) -> None:
        self._queue = queue
        self._held: object = None

    def __enter__(self) -> "Graph":
        _native.begin_graph(self._queue)
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        self._held = _native.end_graph(self._queue, raised is None)

    def launch(self) -> None:
        if self._held is None:
            raise Error("the graph has not been captured", Status.INVALID)
        _native.launch_graph(self._held)
