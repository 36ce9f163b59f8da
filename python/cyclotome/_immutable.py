"""What all objects that wrap the engine share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self


class Immutable:
    """A value that never changes, and so is its own copy."""

    __slots__ = ("__weakref__",)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"{type(self).__name__} objects cannot be pickled.")


class Picklable(Immutable):
    """A value that is pickled in its stored form."""

    __slots__ = ()

    def _needed_to_load(self) -> tuple[object, ...]:
        """Return the further arguments of `loads`."""
        return ()

    def __reduce__(self) -> tuple[Any, ...]:
        from ._storage import _storable, dumps, unpickle

        return unpickle, (dumps(_storable(self)), *self._needed_to_load())
