"""The rules of an Episode, which every driver shares."""
