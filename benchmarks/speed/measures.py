"""The six measures. Each takes turns between ForgeAI and its baseline."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.speed import workloads
from benchmarks.speed.bare import Bare, docker, timed
from benchmarks.speed.product import Product, Reply, Repository, Run
from benchmarks.speed.workloads import AS_FIXED, PYTEST, RUN_TESTS, SLOW, SMALL
from tests.support.calculator import ADD_TEST, FINISH, FIX
from tests.support.model_script import Message, Seen

WHOLE_RUN = (ADD_TEST, FIX, RUN_TESTS.reply, FINISH)


@dataclass
class Figure:
    title: str
    # None for one that is only there to compare.
    target: float | None
    ours: list[float] = field(default_factory=list)
    theirs: list[float] = field(default_factory=list)

    def add(self, ours: float, theirs: float) -> None:
        self.ours.append(ours)
        self.theirs.append(theirs)

    @property
    def ratio(self) -> float:
        return median(self.ours) / median(self.theirs)


@dataclass(frozen=True)
class Bench:
    product: Product
    bare: Bare
    # It has had one run, so its environment is installed.
    small: Repository
    folder: Path

    def whole_run(self, repository: Repository, *, new_commit: bool) -> Run:
        run = self.product.run(repository, WHOLE_RUN, new_commit=new_commit)
        if run.verdict != "proven":
            raise RuntimeError(f"The run's verdict is {run.verdict}, so its time means nothing.")
        return run


def rounds_of(run: Run) -> tuple[int, int]:
    """The baseline runs beside the coder's own test run, and then all the evidence at once."""
    return 2, len(run.test_runs) - 2


def repeated_tests(bench: Bench) -> Iterator[Figure]:
    figure = Figure("a repeated run_tests after one edit / docker exec", 1.05)
    container = bench.bare.keep_running(bench.bare.project(SMALL))
    edits = [workloads.edit("calc.py", f"a - {n or 'b'}", f"a - {n + 1}") for n in range(15)]
    theirs = []

    def after_the_baseline(number: int) -> Reply:
        def reply(_: Seen) -> Message:
            docker("exec", container, "sh", "-c", edits[number].command)
            theirs.append(timed("exec", container, *PYTEST.split()))
            return edits[number].reply

        return reply

    steps = [(after_the_baseline(number), RUN_TESTS.reply) for number in range(len(edits))]
    coder = bench.product.run(bench.small, [*itertools.chain(*steps), FINISH], new_commit=False).coder
    docker("rm", "-f", container)
    ours = [result.asked - call.answered for call, result in zip(coder[1::2], coder[2::2], strict=True)]
    if not all("1 passed" in result.request.last for result in coder[2::2]):
        raise RuntimeError(f"The tests did not pass: {coder[-1].request.last}")
    # The first of each is not a repeat.
    figure.ours, figure.theirs = ours[1:], theirs[1:]
    yield figure


def slow_tests(bench: Bench) -> Iterator[Figure]:
    figure = Figure("a whole run, tests of 10 s / its tests by docker run", 1.2)
    project = bench.bare.project({**SLOW, **AS_FIXED})
    bench.product.commit(bench.small, SLOW)
    for _ in range(3):
        run = bench.whole_run(bench.small, new_commit=True)
        figure.add(run.to_approval, bench.bare.run_tests(project, rounds_of(run)))
    bench.product.commit(bench.small, dict.fromkeys(SLOW.keys() - SMALL.keys()))
    yield figure


def quick_tests(bench: Bench) -> Iterator[Figure]:
    figures = {
        new_commit: (
            Figure(f"a whole run, quick tests, {base} / docker run true", 10),
            Figure(f"POST /runs to the first model request, {base} / docker run true", 1.0),
        )
        for new_commit, base in ((True, "new commit"), (False, "same commit"))
    }
    for _, new_commit in itertools.product(range(5), figures):
        run, true = bench.whole_run(bench.small, new_commit=new_commit), bench.bare.run_true()
        figures[new_commit][0].add(run.to_approval, true)
        figures[new_commit][1].add(run.to_first_request, true)
    yield from itertools.chain(*zip(*figures.values(), strict=True))


def scripted_task(bench: Bench) -> Iterator[Figure]:
    figure = Figure("20 steps and 3 test runs / mini-swe-agent", 0.8)
    whole = Figure("the same with evidence and review / mini-swe-agent, which has neither", None)
    actions = workloads.scripted_task()
    bench.bare.install_mini()
    for _ in range(3):
        run = bench.product.run(bench.small, [*(one.reply for one in actions), FINISH], new_commit=True)
        theirs = bench.bare.mini(SMALL, [one.command for one in actions])
        figure.add(run.coder[-1].asked - run.posted, theirs)
        whole.add(run.to_approval, theirs)
    yield from (figure, whole)


def large_repository(bench: Bench) -> Iterator[Figure]:
    figure = Figure("a whole run's overhead, all of Django / a tenth of it", 3)
    whole = Figure("the same with the tests' own time left in", None)
    source = workloads.django_source(bench.folder)
    tenth = dict(itertools.islice(source.items(), 0, None, 10))
    project = bench.bare.project({**SMALL, **AS_FIXED})
    repositories = [
        bench.product.connect(name, {**SMALL, **files}) for name, files in (("all", source), ("tenth", tenth))
    ]
    for repository in repositories:
        bench.whole_run(repository, new_commit=False)
    for _ in range(3):
        large, small = (bench.whole_run(repository, new_commit=True) for repository in repositories)
        tests = bench.bare.run_tests(project, rounds_of(large))
        figure.add(large.to_approval - tests, small.to_approval - tests)
        whole.add(large.to_approval, small.to_approval)
    yield from (figure, whole)


MEASURES: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "repeat": repeated_tests,
    "slow": slow_tests,
    "quick": quick_tests,
    "task": scripted_task,
    "large": large_repository,
}
