"""The C++ engine as Python sees it. No other layer imports the extension modules."""
