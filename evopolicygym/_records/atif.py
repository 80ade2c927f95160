"""The check of an ATIF document, apart so that only an import or an export of one loads it."""

from evopolicygym._records._generated.atif import validate

__all__ = ["validate"]
