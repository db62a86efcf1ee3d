"""The options of `forgeai migrate`, `backup`, `restore`, `rekey` and `prune`."""

from forgeai.cli.parsing import Commands, add_command


def add_backup_commands(commands: Commands) -> None:
    migrate = add_command(commands, "migrate", "database:migrate", "create or update the database's tables")
    backup = add_command(commands, "backup", "backup:backup", "save everything to a file, while running")
    restore = add_command(commands, "restore", "restore:restore", "bring a backup back")
    add_command(commands, "rekey", "upkeep:rekey", "encrypt second factors with the current secret key")
    prune = add_command(commands, "prune", "upkeep:prune", "remove what the retention settings let go")

    backup.add_argument("file", metavar="FILE", help="a new file, or - for standard output")
    backup.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    backup.add_argument("--without-key", action="store_true", help="leave the data folder's secret key out")

    restore.add_argument("file", metavar="FILE", help="a backup, or - for standard input")
    restore.add_argument("--replace", action="store_true", help="even if the database holds data")
    restore.add_argument("--in-use", action="store_true", help="even if other processes use the database")
    restore.add_argument(
        "--unverified", action="store_true", help="even if the audit log or second factors do not check out"
    )
    restore.add_argument("--check", action="store_true", help="only check the file")
    restore.add_argument("--print-key", action="store_true", help="only print the secret key in the file")

    for command in (migrate, restore):
        command.add_argument("--no-backup", action="store_true", help="do not back the database up first")
    prune.add_argument("--dry-run", action="store_true", help="only count")
