"""Programs for developers: the demo, benchmarks, the soak, fuzzing, and the generated reference."""
