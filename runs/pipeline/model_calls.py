"""Makes a run's model calls, falls back where a model is down, and pays for them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar
from weakref import WeakKeyDictionary

from policy import OutageError, UserError
from runs.budgets.caps import CapReachedError
from runs.budgets.models import Call
from runs.budgets.usage import models_of_run
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.metrics.recording import count_model_retry
from runs.options import current_options
from runs.pipeline import services, spending
from runs.pipeline.context import RunContext
from runs.pipeline.leases import Lease
from runs.pipeline.model_choice import models_for, sampling_for, window_of_model
from runs.pipeline.turnstile import turnstile
from runs.providers import AccountError, ContextOverflowError, Endpoint, ModelRequest, Reply, split_model
from runs.providers.conversation import BYTES_PER_TOKEN
from runs.providers.metering import OnText, Send, billable_seconds
from runs.providers.model import complete_metered
from runs.providers.windows import least_tokens, require_whole_prompt

Recorded = TypeVar("Recorded")

# Providers scale an image down, so its size in bytes says little.
TOKENS_PER_IMAGE = 5_000
# For this long a model that failed is asked last, so that each turn does not wait through its retries.
REST_SECONDS = 300
# Shares of the context window. The rest of it is a margin for the estimate.
USABLE_SHARE = 0.95
SMALLEST_REPLY_SHARE = 0.125
WAITING_FOR_A_PLACE = (
    "Waiting for one of this worker's other calls to {provider} to end. The wait does not count as work."
)

JSON_ACTIONS = "json_actions"
NO_TOOL_CALLING = (
    "{model} has no tool calling, so it is asked to write its actions as JSON. They pass the same policy, "
    "but expect more mistakes than from a model with tool calling."
)

# When each model last failed, for as long as a worker holds the run.
failures: WeakKeyDictionary[Lease, dict[str, float]] = WeakKeyDictionary()
# A provider that a reload removes still serves the runs that this worker holds.
known_endpoints: WeakKeyDictionary[Lease, dict[str, Endpoint]] = WeakKeyDictionary()
noted_models: WeakKeyDictionary[Lease, set[str]] = WeakKeyDictionary()


class NeedsAttentionError(UserError):
    """A fault that a person can put right, after which the run goes on with its work."""


def call_model(
    context: RunContext,
    role: str,
    request: ModelRequest,
    record: Callable[[Run, Reply], Recorded],
    on_text: OnText | None = None,
) -> Recorded:
    """`record` runs in the transaction that charges for the reply, so that no reply is kept unpaid.

    `on_text` gets the text so far, on this thread and at most ten times a second, and "" as each attempt
    starts. It may miss the end of the text, which is in the reply.
    """
    try:
        call, reply = first_reply(context, role, request, on_text)
    except UserError as error:
        if not isinstance(error, ContextOverflowError) and models_of_run(context.run.pk):
            raise NeedsAttentionError(f"{error} The work so far is kept: then resume the run.") from error
        raise
    try:
        with context.writing() as run:
            spending.charge(run, call, reply.usage)
            return record(run, reply)
    except Exception:
        spending.charge_unused_reply(call, reply.usage)
        raise


def note_json_actions(context: RunContext, model: str) -> None:
    """Once for each model of a run, however many workers hold it."""
    if model in (noted := noted_models.setdefault(context.lease, set())):
        return
    with context.writing() as run:
        if not run.events.filter(kind=Event.Kind.NOTE, data__notice=JSON_ACTIONS, data__model=model).exists():
            text = NO_TOOL_CALLING.format(model=model)
            add_event(run, Event.Kind.NOTE, text, notice=JSON_ACTIONS, model=model)
    noted.add(model)


def first_reply(
    context: RunContext, role: str, request: ModelRequest, on_text: OnText | None = None
) -> tuple[Call, Reply]:
    models = models_for(context.run, role)
    failed_at = failures.setdefault(context.lease, {})
    resting = {model for model, at in list(failed_at.items()) if time.monotonic() - at < REST_SECONDS}
    queue = sorted(models, key=lambda model: model in resting)
    faults: dict[str, Exception] = {}
    while queue:
        model = queue.pop(0)
        is_fallback = model != models[0]
        try:
            if is_fallback:
                require_room(model, request)
            answered = ask(context, role, model, request, on_text)
        except (OutageError, AccountError) as fault:
            failed_at[model] = time.monotonic()
            faults[model] = fault
        except (CapReachedError, UserError) as fault:
            # These are no reason to change the model, but a fallback that cannot serve is passed over.
            if not is_fallback:
                raise
            faults[model] = fault
        else:
            failed_at.pop(model, None)
            return answered
        if queue or is_fallback:
            following = f", and tries {queue[0]}" if queue else ""
            note = f"The {role} cannot use {model}{following}. {faults[model]}"
            context.tell(Event.Kind.NOTE, note, role=role, model=model, fallback=queue[0] if queue else "")
    # An outage ends without anybody's help, and a cap pauses the run where a refused key may fail it.
    mendable = [
        fault
        for kind in (OutageError, CapReachedError)
        for fault in faults.values()
        if isinstance(fault, kind)
    ]
    raise mendable[0] if mendable else faults[models[0]]


def require_room(model: str, request: ModelRequest) -> None:
    if estimated_input(request) > (window := window_of_model(model)):
        raise ContextOverflowError(
            f"The conversation does not fit its context window of {window:,} tokens. "
            "If the window is larger, say so in FORGEAI_CONTEXT_WINDOW."
        )


def ask(
    context: RunContext, role: str, model: str, request: ModelRequest, on_text: OnText | None = None
) -> tuple[Call, Reply]:
    endpoints = known_endpoints[context.lease] = (
        known_endpoints.get(context.lease, {}) | current_options().endpoints
    )
    served, window, size = (
        services.model_for(model, endpoints),
        window_of_model(model),
        estimated_input(request),
    )
    # vLLM refuses a request whose prompt and longest reply do not fit together.
    room = max(int(window * USABLE_SHARE) - size, int(window * SMALLEST_REPLY_SHARE))
    wanted = min(request.max_output_tokens, room)
    request = replace(request, sampling=sampling_for(context, role, model))
    attempts: list[Call] = []
    lease = context.lease

    def paid(attempt: ModelRequest, send: Send) -> Reply:
        call = spending.reserve(context, role, model, input_tokens=size, wanted=wanted)
        if attempts:
            count_model_retry(split_model(model)[0])
        attempts.append(call)
        turnstile.leave(lease)
        try:
            # Before the reply, which may take minutes on a local model.
            if request.tools and not attempt.tools:
                note_json_actions(context, model)
            return send(replace(attempt, max_output_tokens=call.output_tokens, window=window))
        except Exception as fault:
            if (seconds := billable_seconds(fault)) is None:
                spending.release(call)
            else:
                spending.charge_cut_reply(call, seconds)
            raise

    @contextmanager
    def queueing() -> Iterator[None]:
        with lease.clock.waiting():
            context.tell(Event.Kind.PROGRESS, WAITING_FOR_A_PLACE.format(provider=split_model(model)[0]))
            yield

    with lease.clock.task():
        reply = complete_metered(
            served, request, paid, should_stop=lease.stopped.is_set, queueing=queueing, on_text=on_text
        )
        with lease.clock.waiting():
            turnstile.enter(lease)
    if endpoint := endpoints.get(split_model(model)[0]):
        try:
            require_whole_prompt(request, reply, endpoint, window)
        except UserError:
            spending.charge_unused_reply(attempts[-1], reply.usage)
            raise
    return attempts[-1], reply


def estimated_input(request: ModelRequest) -> int:
    """What the provider counted last time, plus an estimate for all that has been added since."""
    added = 0
    for turn in reversed(request.turns):
        if isinstance(turn, Reply):
            counted = turn.usage.input_tokens + turn.usage.output_tokens
            # A server that counts too few must not keep the conversation from being compacted.
            return max(counted + added // BYTES_PER_TOKEN, least_tokens(request))
        added += len(turn.text.encode()) + sum(len(result.content.encode()) for result in turn.results)
        added += len(turn.images) * TOKENS_PER_IMAGE * BYTES_PER_TOKEN
    preamble = len(request.system.encode()) + sum(len(tool.model_dump_json()) for tool in request.tools)
    return (added + preamble) // BYTES_PER_TOKEN
