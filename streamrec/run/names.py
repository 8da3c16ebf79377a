"""A name of its own for every source."""

from collections import Counter

from streamrec.capture.address import printable


class Names:
    """
    >>> names = Names()
    >>> [names.claim("cam0") for _ in range(3)]
    ['cam0', 'cam0-2', 'cam0-3']
    """

    def __init__(self) -> None:
        self._wanted_by: dict[str, str] = {}
        self._claims: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._wanted_by)

    def claim(self, wanted: str) -> str:
        name = wanted = printable(wanted)
        self._claims[wanted] += 1
        number = max(self._claims[wanted], 2)
        while name in self._wanted_by:
            name, number = f"{wanted}-{number}", number + 1
        self._wanted_by[name] = wanted
        return name

    def release(self, name: str) -> None:
        wanted = self._wanted_by.pop(name)
        self._claims[wanted] -= 1
        if not self._claims[wanted]:
            del self._claims[wanted]
