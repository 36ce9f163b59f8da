"""The compiler for real numbers: what it does beside the stages that it shares with integers."""
