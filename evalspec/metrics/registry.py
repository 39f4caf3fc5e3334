"""Every task, and through it every metric."""

from evalspec.metrics.audits.suited import with_audits
from evalspec.metrics.binary.task import BINARY
from evalspec.metrics.multiclass.task import MULTICLASS
from evalspec.metrics.ranking.task import RANKING
from evalspec.metrics.regression.task import REGRESSION
from evalspec.metrics.task import Task

CATALOGUE: dict[str, Task] = {task.name: with_audits(task) for task in (BINARY, MULTICLASS, REGRESSION, RANKING)}
