"""`forgeai rekey` and `forgeai prune`."""

from forgeai.cli.audit import existing_log
from policy import UserError
from runs.audit.actors import COMMAND_LINE


def rekey() -> None:
    with existing_log():
        from forgeai.accounts import rekeying

        count = rekeying.rekey(actor=COMMAND_LINE)
        unreadable = rekeying.users_with_unreadable_factors()
    print(f"Second factors and sets of recovery codes now under the current key: {count:,}.")
    if unreadable:
        raise UserError(
            f"No configured key opens the second factors of {', '.join(unreadable)}. List the earlier key in "
            "FORGEAI_OLD_SECRET_KEYS and run this again, or run `forgeai user reset NAME`."
        )
    print("Move the keys in FORGEAI_OLD_SECRET_KEYS to FORGEAI_OLD_AUDIT_KEYS, and restart every process.")


def prune(dry_run: bool) -> None:
    with existing_log():
        from forgeai.backup import retention

        print("Would remove:" if dry_run else "Removed:")
        for name, remove in (
            ("transcripts of ended runs", retention.prune_transcripts),
            ("expired sessions and notices", retention.prune_expired),
            ("git stores on this machine", retention.prune_git_stores),
        ):
            print(f"  {name}: {remove(actor=COMMAND_LINE, dry_run=dry_run):,}", flush=True)
