"""The library's own errors."""

# The last sentence of a refusal that wide ranges may have caused. `cy.compile` takes it out again
# if it has samples, or may have none.
TRY_SAMPLES = " If the values on the way stay in far narrower ranges, give cy.compile samples=."


class Error(Exception):
    """The base of all of Cyclotome's errors."""

    __module__ = "cyclotome"


class ParameterError(Error, ValueError):
    """The parameters are impossible or insecure."""

    __module__ = "cyclotome"


class EncodingError(Error, ValueError):
    """The values cannot be encrypted or encoded."""

    __module__ = "cyclotome"


class NoiseBudgetError(Error):
    """The operation's result might not decrypt correctly. Its operands are still good."""

    __module__ = "cyclotome"


class RangeError(Error):
    """A result might wrap around t, or a range is missing."""

    __module__ = "cyclotome"


class FormatError(Error, ValueError):
    """Stored data is damaged, foreign or too new."""

    __module__ = "cyclotome"


class MissingKeyError(Error):
    """The operation needs an evaluation key that was not generated."""

    __module__ = "cyclotome"


class KeyMismatchError(Error):
    """The objects belong to different key pairs."""

    __module__ = "cyclotome"


class ProtocolError(Error, ValueError):
    """A party's message or share is missing, doubled, damaged or meant for something else."""

    __module__ = "cyclotome"


class UnsupportedAttribute(AttributeError, TypeError):
    """A TypeError for attributes that encrypted arrays lack, with which ``hasattr`` still works."""

    def __reduce__(self) -> tuple[type[TypeError], tuple[object, ...]]:
        return TypeError, self.args


# A traceback names it as the class that users catch.
UnsupportedAttribute.__module__ = "builtins"
UnsupportedAttribute.__name__ = UnsupportedAttribute.__qualname__ = "TypeError"
