"""Work that recurs, with the seconds between rounds. Each chore is safe to run twice at once."""

from collections.abc import Callable

from forgeai.backup.retention import prune_database, prune_disk
from forgeai.notices.outbox import send_notices
from runs.automation.memory.schedule import compact_memories
from runs.automation.overlap.releasing import release_overlaps
from runs.automation.proposals.carrying_out import carry_out_proposals
from runs.automation.pulls.watching import watch_pulls
from runs.automation.status.reporting import report_status
from runs.automation.triggers.deliveries import prune_deliveries
from runs.automation.triggers.listening import listen
from runs.automation.waits.watching import watch_waits
from runs.budgets.totals import sum_up_calls
from runs.catalog.working import attend_to_models
from runs.metrics.totals import fold
from runs.search.schedule import plan_syncs
from runs.search.syncing import sync_indexes

Chore = tuple[Callable[[], None], float]

# These need a key, a token or the worker's own disk.
WORKER_CHORES: list[Chore] = [
    (send_notices, 3),
    (carry_out_proposals, 2),
    (watch_pulls, 2),
    (listen, 1),
    (watch_waits, 2),
    (report_status, 3),
    (attend_to_models, 1),
    (sync_indexes, 2),
    (prune_disk, 3600),
]
# These need the database alone. A scheduler does them; while there is none, each worker does.
SHARED_CHORES: list[Chore] = [
    (release_overlaps, 2),
    (fold, 30),
    (plan_syncs, 10),
    (compact_memories, 600),
    (sum_up_calls, 10),
    (prune_database, 3600),
    (prune_deliveries, 3600),
]
