"""From a function to a plan or a program. `pipeline` lists the stages."""
