"""Plumbing that every layer shares. It knows nothing of Benchmarks or records."""
