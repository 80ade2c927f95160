"""The checker behind `check_benchmark`. `checker` has the order of its stages.

Two rules keep it free of false alarms. A Benchmark is only asked what an evaluation could ask of
it, or else a refusal is not held against it. And what cannot be decided is reported as unchecked.
"""
