from decimal import Decimal
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.views.forms import render_refusal
from policy import UserError
from runs.audit.actors import Actor
from runs.budgets.models import Limit, Scope
from runs.core.actions import budgets
from runs.core.budget_report import Account, BudgetReport, budget_report
from runs.options import current_options

TEMPLATE = "budgets/page.html"


@require_http_methods(["GET", "HEAD", "POST"])
def budgets_page(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    report = budget_report(actor)
    if request.method != "POST":
        return render(request, TEMPLATE, context_of(report, request.POST, request.GET.get("model", "")))
    try:
        messages.success(request, apply(request.POST, actor))
    except UserError as error:
        return render_refusal(request, TEMPLATE, context_of(report, request.POST), error)
    return redirect("budgets")


def apply(typed: QueryDict, actor: Actor) -> str:
    def field(name: str) -> str:
        return str(typed.get(name, "")).strip()

    if "remove_price" in typed:
        budgets.remove_price(field("remove_price"), actor=actor)
        return "The price is removed."
    if "model" in typed:
        budgets.set_price(
            field("model"),
            input_usd=field("input_usd"),
            output_usd=field("output_usd"),
            cache_read_usd=field("cache_read_usd") or None,
            cache_write_usd=field("cache_write_usd") or None,
            actor=actor,
        )
        return "The price is saved. It applies to calls from now on."
    subject_id = whole_number(field("subject_id"), "id") if field("subject_id") else None
    budgets.set_cap(field("scope"), field("cap") or None, subject_id=subject_id, actor=actor)
    return "The cap is saved." if field("cap") else "The cap is removed."


def context_of(report: BudgetReport, typed: QueryDict, edited_model: str = "") -> dict[str, Any]:
    def row(account: Account, unset: Decimal | None = None, hint: str = "") -> dict[str, Any]:
        posted = (typed.get("scope"), typed.get("subject_id")) == (
            account.scope,
            str(account.subject_id or ""),
        )
        return {
            "account": account,
            "value": typed.get("cap", "") if posted else plain(account.max_cost_usd),
            "is_refused": posted,
            "placeholder": "no cap" if unset is None else f"{plain(unset)} (default)",
            "hint": hint,
        }

    def default(
        scope: Scope, amount: Decimal | None, hint: str, unset: Decimal | None = None
    ) -> dict[str, Any]:
        return row(Account(scope.value, name=scope.label, max_cost_usd=amount), unset, hint)

    prices = [
        {"model": price.model, **{name: plain(getattr(price, name)) for name in budgets.PRICE_FIELDS}}
        for price in report.prices
    ]
    edited = next(
        (price for price in prices if price["model"] == edited_model), {"model": edited_model[:200]}
    )
    new_run = report.new_run_usd if Limit.objects.filter(scope=Scope.NEW_RUN).exists() else None
    return {
        "report": report,
        "sections": {
            "Installation": [
                row(report.installation),
                default(
                    Scope.NEW_RUN,
                    new_run,
                    "For the whole run, unless its requester names one",
                    current_options().run_budget.cost_usd,
                ),
            ],
            "Repositories": [
                default(Scope.EACH_REPOSITORY, report.each_repository_usd, "Unless it has its own cap"),
                *(row(account, report.each_repository_usd) for account in report.repositories),
            ],
            "Users": [
                default(Scope.EACH_USER, report.each_user_usd, "Unless they have their own cap"),
                *(row(account, report.each_user_usd) for account in report.users),
            ],
        },
        "prices": prices,
        "price_form": typed if "model" in typed else edited,
    }


def plain(amount: Decimal | None) -> str:
    return "" if amount is None else f"{amount.normalize():f}"
