"""`skillkit.batch`: from an archive to a result that the next run updates."""

import errno
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..defaults import DEFAULT_MEMORY, DEFAULT_METHOD
from ..domains import DOMAINS, DartsScores, DomainChoice, make_domain
from ..domains.base import Domain
from ..errors import InputError
from ..estimation import File, Names, make_job
from ..files import check_destination, remove_parts
from ..job import tell
from ..model import Model
from ..reading.inputs import Opener
from ..results.result import Result
from ..results.stored import store
from ..workers import Workers
from . import ownership
from .budget import Budget
from .catalogue import Catalogue, detect_domain
from .cluster import Cluster
from .finding import find_files
from .ownership import Mark
from .update import Update
from .work import Work, code_name, name_of

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


def batch(
    paths: File | Sequence[File],
    out: File,
    domain: DomainChoice | None = None,
    method: Names = DEFAULT_METHOD,
    by: Names | None = None,
    *,
    scheduler: str | None = None,
    memory: str | int = DEFAULT_MEMORY,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    utility: File | None = None,
    rings: str | Sequence[float] | None = None,
    target: str | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Result:
    """`estimate` for an archive of any size. Another call resumes or updates the result, and redoes only what changed.

    Bad files do not stop it: look at `Result.left_out`. The arguments that are not described here are those of
    `estimate`, and so are the further `options`, except for `trace` and `over`.

    Args:
        paths: Folders, globs, zip or tar archives, and CSV or Parquet files.
        out: The HDF5 result. The work is kept beside it, under the same name and `.work`.
        scheduler: The address of a Dask scheduler, whose workers then do the estimating.
        memory: The most that this process is to use, such as "4GB" or a number of bytes.
        force: Replace `out` even if it was made otherwise, or with other settings.

    Raises:
        InputError: A setting cannot be used, no file can, or another run is writing `out`.
        OSError: The disk is full.
    """
    if options.get("trace") or options.get("over") is not None:
        raise InputError("batch keeps neither a trace nor a curve; use estimate for those")
    given = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not given:
        raise InputError("there is no input")
    destination, opener = Path(out).expanduser(), Opener(columns, encoding)
    check_destination(destination, True)
    earlier = ownership.earlier_result(destination)
    check_destination(destination, force or bool(earlier))
    work_path = destination.with_name(destination.name + ".work")
    files = find_files(given, [work_path, Path(f"{work_path}-journal"), *([destination] if earlier else [])])
    if not earlier and destination.exists() and destination.resolve() in (file.path.resolve() for file in files.found):
        raise InputError(f"{destination}: is an input file; choose another --out")

    with _reporting_full_disk(destination), Workers(threads) as workers, ExitStack() as stack:
        if domain is None and earlier and earlier.mark.domain in DOMAINS and not force:
            domain = earlier.mark.domain  # whatever file now comes first
        chosen = domain or (DartsScores.name if target else detect_domain(files, opener, destination.parent))
        job = make_job(make_domain(chosen, rings, utility, target), opener, method, by, **options)
        budget, settings = Budget(memory, job, workers.threads), ownership.settings_of(job)
        if earlier and not force:
            ownership.check_settings(destination, earlier, settings)
        work = stack.enter_context(closing(Work(work_path)))
        remove_parts(destination)
        cluster = None if scheduler is None else stack.enter_context(closing(Cluster(scheduler)))

        model_name = name_of(Model(job.layout.domain, job.hypotheses, workers).key)
        # How a domain written in Python reads a row cannot be hashed, so its files are read anew each time.
        reading_name = uuid.uuid4().hex if _is_users_code(job.layout.domain) else settings["domain"]
        catalogue = Catalogue(work, job, opener, reading_name)
        catalogue.read(files, workers, progress)
        budget.check(0, len(catalogue.tables))

        described = code_name(), model_name, reading_name, job.method_names, job.by, job.settings, job.names, encoding
        state = name_of(*described, catalogue.tables, catalogue.notes())
        mark = Mark(job.layout.domain.name, settings, [name_of(os.path.realpath(path)) for path in given], state)
        if earlier and catalogue.tables and not force:
            ownership.check_inputs(destination, earlier, mark.paths, [name for name, _ in catalogue.tables])
            if earlier.mark.state == state:
                with suppress(InputError):
                    result = Result(destination.open("rb"), str(destination))
                    tell([*result.notes, f"{destination} is up to date."])
                    return result

        update = Update(job, work, catalogue, budget, model_name, workers, cluster, progress)
        with update.estimated(batch=mark._asdict()) as write:
            return Result(*store(write, destination, force or bool(earlier)))


def _is_users_code(domain: Domain) -> bool:
    return not type(domain).__module__.startswith("skillkit.") or not (
        domain.name in DOMAINS or "definition" in domain.settings()
    )


@contextmanager
def _reporting_full_disk(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_ERRORS:
            raise
        raise OSError(
            error.errno,
            f"{error.strerror} while making {destination}. Any earlier result is whole. "
            "Free some space beside it and under TMPDIR, then run the same command to carry on.",
        ) from None
