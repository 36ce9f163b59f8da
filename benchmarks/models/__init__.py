"""The workloads of private inference, which `benchmarks.speed.models` times."""
