"""What maintainers run to make the manual's generated parts. It is not installed."""
