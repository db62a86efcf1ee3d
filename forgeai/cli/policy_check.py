"""`forgeai policy check`: the decisions that agents' tools get, with no repository or database."""

import json
from dataclasses import asdict

from policy import Access, Policy, printable_path


def check(paths: list[str], as_json: bool) -> None:
    policy = Policy()
    answers = [(path, {access: policy.check_path(path, access) for access in Access}) for path in paths]
    if as_json:
        rows = [
            {"path": path} | {access.value: asdict(decision) for access, decision in decisions.items()}
            for path, decisions in answers
        ]
        print(json.dumps(rows, indent=2))
        return
    for path, decisions in answers:
        print(printable_path(path))
        for access, decision in decisions.items():
            print(f"  {access:<5}  {decision.effect:<5}  {decision.rule}: {decision.reason}")
