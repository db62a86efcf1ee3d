"""Poetry's own notation for dependencies, put into the standard one."""

import re
from typing import Any

_CLAUSE = re.compile(r"(\^|~=|~|==|!=|<=|>=|<|>|=)?\s*(\*|v?\d[\w.*+!-]{0,60})")


def specifier(constraint: object) -> str | None:
    """None for what is no constraint. Alternatives have no standard form, so they give the span of all."""
    if not isinstance(constraint, str) or len(constraint) > 300:
        return None
    if _CLAUSE.sub("", constraint).strip(" ,|"):
        return None
    alternatives = [
        [bound for clause in _CLAUSE.findall(part) for bound in _bounds(*clause)]
        for part in re.split(r"\|+", constraint)
    ]
    if len(alternatives) == 1:
        return ",".join(alternatives[0])
    lowest = [re.sub(r"^[=~]=(.*?)(\.\*)?$", r">=\1", b) for b in alternatives[0] if b[0] in ">=~"]
    return ",".join([*lowest, *(bound for bound in alternatives[-1] if bound[0] == "<")])


def requirements(dependencies: dict[str, Any], *, optional: bool = False) -> list[str]:
    """A folder comes as `./path`. What cannot be put in the standard form comes as text that is not valid."""
    return [
        _requirement(name, entry)
        for name, value in dependencies.items()
        for entry in entries(value)
        if name != "python" and (optional or not entry.get("optional"))
    ]


def entries(value: object) -> list[dict[str, Any]]:
    listed = value if isinstance(value, list) else [value]
    return [entry if isinstance(entry, dict) else {"version": entry} for entry in listed]


def _requirement(name: str, entry: dict[str, Any]) -> str:
    extras = f"[{','.join(map(str, entry['extras']))}]" if isinstance(entry.get("extras"), list) else ""
    if "path" in entry or "file" in entry:
        return f"./{entry.get('path') or entry.get('file')}{extras}"
    if "git" in entry:
        revision = entry.get("rev") or entry.get("tag") or entry.get("branch")
        where = f" @ git+{entry['git']}{f'@{revision}' if revision else ''}"
        where += f"#subdirectory={entry['subdirectory']} " if "subdirectory" in entry else " "
    elif "url" in entry:
        where = f" @ {entry['url']} "
    else:
        versions = specifier(entry.get("version", "*"))
        where = f" ? {entry.get('version')}" if versions is None else versions
    markers = [f"({entry['markers']})"] if "markers" in entry else []
    if "platform" in entry:
        markers.append(f"sys_platform == '{entry['platform']}'")
    for bound in filter(None, (specifier(entry.get("python", "*")) or "").split(",")):
        operator = bound[: len(bound) - len(bound.lstrip("<>=!~"))]
        version = bound.removeprefix(operator)
        markers.append(f"python{'_full' if version.count('.') > 1 else ''}_version {operator} '{version}'")
    return f"{name}{extras}{where}{'; ' if markers else ''}{' and '.join(markers)}".strip()


def _bounds(operator: str, version: str) -> list[str]:
    version = version.removeprefix("v")
    if version == "*":
        return []
    if operator not in ("^", "~"):
        return [f"{'==' if operator in ('', '=') else operator}{version}"]
    numbers = [int(part) for part in re.split(r"[^\d.]", version)[0].split(".") if part]
    if operator == "^":
        place = next((index for index, number in enumerate(numbers) if number), len(numbers) - 1)
    else:
        place = min(1, len(numbers) - 1)
    ceiling = ".".join(map(str, [*numbers[:place], numbers[place] + 1]))
    return [f">={version.removesuffix('.*')}", f"<{ceiling}"]
