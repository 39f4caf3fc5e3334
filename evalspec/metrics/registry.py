"""Every task, and through it every metric."""

from evalspec.metrics.binary.task import BINARY
from evalspec.metrics.task import Task

CATALOGUE: dict[str, Task] = {task.name: task for task in (BINARY,)}
