"""The compiler for BFV and BGV: what it does beside the stages that it shares with reals."""
