"""A program, run by syntax.py: parses its input as the language named and prints the first error."""

import sys

_MAX_MEMORY = 1 << 30
_ONLY_AST = 0x400  # ast.PyCF_ONLY_AST, without the time that importing ast takes


def first_error(language: str, source: bytes) -> str:
    try:
        if language == "Python":
            compile(source, "<edited>", "exec", _ONLY_AST, dont_inherit=True)
        elif language == "JSON":
            import json

            json.loads(source)
        else:
            import tomllib

            tomllib.loads(source.decode())
    except SyntaxError as error:
        return f"{error.msg} (line {error.lineno})"
    except ValueError as error:
        return str(error)
    return ""


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    sys.stdout.buffer.write(first_error(sys.argv[1], sys.stdin.buffer.read())[:300].encode(errors="replace"))
