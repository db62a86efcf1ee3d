"""An evaluation's results in words."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from runs.budgets.caps import dollars
from runs.evals.results import Result, Status, Summary
from runs.evals.tool_choice import scores_of

HEADINGS = ("Model", "Solved", "Errors", "Skipped", "Green, unsolved", "Cost", "Turns", "Time")


def printable(text: str) -> str:
    """Test names, commit messages and output must not steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def cost(amount: Decimal | None) -> str:
    if amount is None:
        return "unknown"
    return dollars(round(amount, 2) if amount >= Decimal("0.1") else amount)


def describe_result(result: Result) -> str:
    figures = f" (cost {cost(result.cost_usd)}, {result.turns} turns, {result.seconds:.0f} s)"
    head = f"{result.instance_id}, {result.model}: {result.status}{figures if result.turns else ''}"
    return f"{head}\n{result.reason}".strip().replace("\n", "\n    ")


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def describe_choices(summaries: Sequence[Summary], results: Sequence[Result]) -> str:
    rows = [["Model", "sem_search for concepts", "grep_search for exact text", "Errors", "Skipped", "Cost"]]
    for summary in summaries:
        scores = [
            f"{each['right']} of {each['judged']}" for each in scores_of(summary.model, results).values()
        ]
        rows.append(
            [summary.model, *scores, str(summary.errors), str(summary.skipped), cost(summary.cost_usd)]
        )
    return "\n".join([*table(rows), "", "A task is judged by its first search. With none, it is wrong."])


def describe_summaries(summaries: Sequence[Summary], results: Sequence[Result]) -> str:
    lines = table([HEADINGS, *map(row_of, summaries)])
    lines += [
        "",
        "Errors and skipped tasks are not in the solved rate. Turns and time are means for one task.",
        "Green, unsolved: ForgeAI's own verdict was proven or passing, and the hidden tests disagreed.",
    ]
    skipped = Counter(result.reason for result in results if result.status is Status.SKIPPED)
    lines += [f"Skipped {count}: {reason}" for reason, count in skipped.items()]
    judged = {
        frozenset(
            r.instance_id
            for r in results
            if r.model == s.model and r.status in (Status.SOLVED, Status.UNSOLVED)
        )
        for s in summaries
    }
    if len(judged) > 1:
        lines.append("The models were not judged on the same tasks, so compare their rates with care.")
    return "\n".join(lines)


def row_of(summary: Summary) -> tuple[str, ...]:
    judged = summary.solved + summary.unsolved
    return (
        summary.model,
        f"{summary.solved} of {judged} ({summary.solved_rate:.0%})" if judged else "-",
        str(summary.errors),
        str(summary.skipped),
        f"{summary.green_but_unsolved} of {summary.green} green",
        cost(summary.cost_usd),
        f"{summary.mean_turns:.1f}" if judged else "-",
        f"{summary.mean_seconds:.0f} s" if judged else "-",
    )
