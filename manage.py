#!/usr/bin/env python3
import os
import sys


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forgeai.settings")
    try:
        from django.core.management import execute_from_command_line

        from policy import UserError
    except ImportError as error:
        sys.exit(f"{error}. Run scripts/start once, then use .venv/bin/python manage.py.")

    try:
        execute_from_command_line(sys.argv)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
