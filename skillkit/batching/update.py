"""From the tables that were read to a result, doing only the tasks whose results the work file lacks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from ..assembly import write_result
from ..job import Job, tell
from ..kernels.noise import Noise
from ..progress import progress_bar
from ..reading.observations import Observations
from ..workers import Workers
from .budget import Budget
from .catalogue import Catalogue
from .cluster import Cluster
from .plan import Plan
from .solver import JEEDS, Solver, Task
from .work import Work


@dataclass(frozen=True)
class Update:
    job: Job
    work: Work
    catalogue: Catalogue
    budget: Budget
    model_name: int
    workers: Workers
    cluster: Cluster | None
    progress: bool

    @contextmanager
    def estimated(self, **attributes: Any) -> Iterator[Callable[[IO[bytes]], None]]:
        """Does the tasks, and gives what then writes the result."""
        warmed_up, threads = self.workers.start(self._warm_up), 1 if self.cluster else self.workers.threads
        with ExitStack() as stack:
            observations = stack.enter_context(closing(self._observe()))
            self.budget.check(len(observations.keys), len(self.catalogue.tables))
            tell(observations.notes)
            plan = Plan(self.job, observations, self.work, self.budget, self.model_name, threads)
            stack.callback(plan.close)
            bar, solver = partial(progress_bar, unit="rows", shown=self.progress), Solver(plan.recipe, self.workers)
            with bar("Comparing", total=observations.size) as advance:
                tasks = plan.tasks(advance)
            warmed_up()
            self._run(tasks, solver)

            def write(file: IO[bytes]) -> None:
                tidied, more = self.workers.start(partial(self._tidy, plan)), {"left_out": self.catalogue.left_out}
                with bar("Writing", total=observations.size) as advance:
                    solved = plan.solved(solver, advance)
                    write_result(self.job, observations, solved, self.workers, file, **more, **attributes)
                tidied()

            yield write

    def _warm_up(self) -> None:
        """Load the domain's model and Numba on an idle core. In a small update they are much of the time."""
        domain = self.job.layout.domain
        if len(domain.recurring_states) and JEEDS in self.job.methods and not self.cluster:
            domain.surface(Noise.round(self.job.hypotheses.sigmas[-1]), 1.0).values(domain.recurring_states[:1])

    def _observe(self) -> Observations:
        job, catalogue = self.job, self.catalogue
        grouping = self.budget.grouping(job.grouping, self.work.path.parent)
        observations = Observations(catalogue.sources(), catalogue.parts, job.layout, job.selection, grouping)
        observations.notes += catalogue.notes()
        return observations

    def _run(self, tasks: Sequence[Task], solver: Solver) -> None:
        total = round(sum(task.throws.rows * task.weight for task in tasks))
        with progress_bar("Estimating", "rows", total, self.progress) as advance:
            kept = self.workers.start(self.work.save)
            for task in self.cluster.run(tasks, solver.recipe, advance) if self.cluster else tasks:
                table = task.run(solver, advance)
                kept()
                kept = self.workers.start(partial(task.keep, table))
            kept()

    def _tidy(self, plan: Plan) -> None:
        self.catalogue.tidy()
        plan.tidy()
        self.work.drop_other_shelves()
        self.work.save()
