"""A long list, a page at a time."""

import math
from collections.abc import Sequence
from typing import TypeVar

from attrs import frozen
from falcon import Request

T = TypeVar("T")


@frozen
class RowsShown:
    number: int
    last: int
    rows: range

    def of(self, everything: Sequence[T]) -> Sequence[T]:
        return everything[self.rows.start : self.rows.stop]


def rows_shown(req: Request, total: int, rows_a_page: int = 50) -> RowsShown:
    last = max(math.ceil(total / rows_a_page), 1)
    number = min(req.get_param_as_int("page", min_value=1, default=1), last)
    return RowsShown(number, last, range(total)[(number - 1) * rows_a_page : number * rows_a_page])
