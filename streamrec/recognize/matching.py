"""The cheapest one-to-one matching, for the few options that each pose has.

SciPy's solver would do, but importing it stalls a live stream and adds a third to its memory.
"""

import math
from collections.abc import Mapping, Sequence


def cheapest_matching(options: Sequence[Mapping[int, float]], alone: float) -> list[int | None]:
    """For each row, a column from its options (column to cost), or None at the cost `alone`.

    No column is given twice, and the total cost is the least possible. Columns are not negative.

    >>> cheapest_matching([{1: 1, 2: 2}, {1: 1}, {1: 9}], alone=5)
    [2, 1, None]
    """
    costs = [{**choices, ~row: alone} for row, choices in enumerate(options)]
    chosen = [~row for row in range(len(options))]
    owners: dict[int, int] = {}
    prices: dict[int, float] = {}
    for start in range(len(options)):
        # Dijkstra's search for the cheapest chain of rows that make way for this one.
        reached: dict[int, float] = {}
        frontier: dict[int, float] = {}
        via: dict[int, int] = {}
        row, base = start, 0.0
        while True:
            for column, cost in costs[row].items():
                total = base + cost + prices.get(column, 0)
                if column not in reached and total < frontier.get(column, math.inf):
                    frontier[column], via[column] = total, row
            column = min(frontier, key=frontier.__getitem__)
            reached[column] = frontier.pop(column)
            if column not in owners:
                break
            row = owners[column]
            base = reached[column] - costs[row][column] - prices.get(column, 0)
        for passed, total in reached.items():
            prices[passed] = prices.get(passed, 0) + reached[column] - total
        while True:
            owners[column] = row = via[column]
            chosen[row], column = column, chosen[row]
            if row == start:
                break
    return [None if column < 0 else column for column in chosen]
