from django.db import models


class Count(models.Model):
    """A part of one series, whose value is the sum of its rows.

    Counting only ever inserts, so no two transactions wait for each other. `totals.fold` keeps the rows few.
    """

    name = models.CharField(max_length=64)
    # The values, in the family's order, joined by commas.
    labels = models.CharField(max_length=255, blank=True)
    # In the family's own units: whole numbers add up exactly, in any order.
    amount = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.name}{{{self.labels}}}"
