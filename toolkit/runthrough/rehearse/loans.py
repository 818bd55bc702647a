"""Whole tables lent to tools that search them, so that a search neither copies nor compares every record.

A loan is a private copy of a table whose records note when they are written to. One call has it at a time,
and only what that call wrote is restored before the next.
"""

from collections.abc import Callable
from typing import Any

Record = dict[str, Any]

_WRITES: dict[type, str] = {
    dict: "__setitem__ __delitem__ __ior__ clear pop popitem setdefault update",
    list: "__setitem__ __delitem__ __iadd__ __imul__ append clear extend insert pop remove reverse sort",
}


def _watched(base: type) -> type:
    def noting(write: Callable[..., Any]) -> Callable[..., Any]:
        def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            self.written.add(self.key)
            return write(self, *args, **kwargs)

        return method

    methods = {name: noting(getattr(base, name)) for name in _WRITES[base].split()}
    copies_are_plain = {"__reduce_ex__": lambda self, _: (base, (base(self),))}
    return type(base.__name__, (base,), {"__slots__": ("key", "written"), **methods, **copies_are_plain})


_Dict, _List = _watched(dict), _watched(list)


class Loan:
    """A copy of a table's seed records, and the keys of those that were written to."""

    def __init__(self, seeds: dict[str, Record]) -> None:
        self._seeds = seeds
        self.written: set[str] = set()
        self.records: dict[str, Record] = {key: self._watch(record, key) for key, record in seeds.items()}

    def restore(self) -> None:
        for key in self.written:
            self.records[key] = self._watch(self._seeds[key], key)
        self.written.clear()

    def _watch(self, value: Any, key: str) -> Any:
        copy = _Dict(value) if isinstance(value, dict) else _List(value)
        copy.key, copy.written = key, set()
        for place, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(inner, (dict, list)):
                copy[place] = self._watch(inner, key)
        copy.written = self.written
        return copy
