"""The bootstrap of BFV and BGV. docs/internals/bootstrapping.md has the method."""
