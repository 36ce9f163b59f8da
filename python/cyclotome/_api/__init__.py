"""The public classes and functions, which read what users give and call the layers below."""
