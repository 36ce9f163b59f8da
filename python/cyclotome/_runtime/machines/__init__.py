"""What takes the steps of a program: on the engine, on its simulator, or in the clear."""
