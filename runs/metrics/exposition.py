"""The stored counts as prometheus-client's families."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate, product

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

from runs.metrics.families import FAMILIES, WEBHOOKS, Family
from runs.metrics.recording import INFINITY, SUM
from runs.metrics.totals import totals

Series = Counter[tuple[str, ...]]


def stored_metrics(expected: Mapping[str, Collection[str]]) -> Iterator[Metric]:
    """`expected` lists values by label, for series that are shown at zero before their first count.

    Prometheus sees no increase in a series that begins at one.
    """
    found = totals()
    for family in FAMILIES:
        values = [allowed or expected.get(label, ()) for label, allowed in family.labels.items()]
        # Most of a webhook's many combinations never occur.
        zeros = set() if family is WEBHOOKS else set(product(*values))
        yield (histogram if family.buckets else counter)(family, found[family.name], zeros)


def counter(family: Family, series: Series, zeros: set[tuple[str, ...]]) -> Metric:
    metric = CounterMetricFamily(family.name, family.help, labels=list(family.labels))
    for labels in sorted(zeros | set(series)):
        metric.add_metric(labels, series[labels] / family.scale)
    return metric


def histogram(family: Family, series: Series, zeros: set[tuple[str, ...]]) -> Metric:
    metric = HistogramMetricFamily(family.name, family.help, labels=list(family.labels))
    bounds = [*map(str, family.buckets), INFINITY]
    for labels in sorted(zeros | {key[:-1] for key in series}):
        counts = accumulate(series[*labels, bound] for bound in bounds)
        metric.add_metric(labels, list(zip(bounds, counts, strict=True)), series[*labels, SUM] / family.scale)
    return metric
