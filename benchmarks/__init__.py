"""The benchmarks. Run each as a module from the top of the checkout: see README.md."""
