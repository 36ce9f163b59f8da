"""The link between a public class and the data that the lower layers work on.

A public class shows only its documented members, so it keeps its data in one private attribute.
This module alone reads that attribute from outside.
"""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_CLASSES: dict[type, type[Facade[Any]]] = {}  # by the type of their data
_SHARED: weakref.WeakValueDictionary[int, Facade[Any]] = weakref.WeakValueDictionary()


class Facade(Generic[T_co]):
    """An immutable public object, which is its own copy and equals another with equal data."""

    __slots__ = ("__weakref__", "_data")
    _made_by: ClassVar[str]

    def __init_subclass__(cls, of: type | tuple[type, ...] = (), made_by: str = "") -> None:
        super().__init_subclass__()
        cls.__module__, cls._made_by = "cyclotome", made_by
        _CLASSES.update(dict.fromkeys(of if isinstance(of, tuple) else (of,), cls))

    def __init__(self, data: T_co | None = None, *_: object, **__: object) -> None:
        if data is None or _CLASSES.get(type(data)) is not type(self):
            raise TypeError(f"A {type(self).__name__} is made by {self._made_by}.")
        self._data = data

    @classmethod
    def _around(cls, data: Any) -> Self:
        return cls(data)

    def _read(self) -> T_co:
        return self._data

    def __eq__(self, other: object) -> bool:
        return self._data == other._data if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._data)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()


class Constructed(Facade[T_co]):
    """A public object that users construct themselves, so its ``__init__`` does not take data."""

    __slots__ = ()

    @classmethod
    def _around(cls, data: Any) -> Self:
        public = cls.__new__(cls)
        Facade.__init__(public, data)
        return public


def data_of(public: Facade[T]) -> T:
    """Return the data behind a public object."""
    return public._read()  # noqa: SLF001


def wrap(data: object) -> Any:
    """Return a new public object for some data. Anything else is returned as it is."""
    kind = _CLASSES.get(type(data))
    return data if kind is None else kind._around(data)  # noqa: SLF001


def wrap_shared(data: object) -> Any:
    """Do as `wrap` does, but give the same object for as long as it is in use."""
    return _SHARED.get(id(data)) or _SHARED.setdefault(id(data), wrap(data))
