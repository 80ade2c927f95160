"""verl's dataset for supervised training, for `sft` exports that have tools. It imports verl.

Parquet has no type for objects whose keys differ, so the export holds them as JSON text. verl's own
class gives that text to the chat template, which may quote it a second time.
"""

from __future__ import annotations

from msgspec import json
from verl.utils.dataset.multiturn_sft_dataset import MultiTurnSFTDataset

from codegen.runtime import Unchecked

__all__ = ["SFTDataset"]


class SFTDataset(MultiTurnSFTDataset):  # type: ignore[misc]
    """Gives the chat template the very messages and tools of the JSON Lines export."""

    def _read_files_and_process(self) -> None:
        super()._read_files_and_process()
        for tools in self.tools or ():
            _decode(tools, "parameters")

    def _build_messages(self, example: Unchecked) -> list[Unchecked]:
        messages = super()._build_messages(example)
        for message in messages:
            _decode(message.get("tool_calls") or (), "arguments")
        return [{key: each[key] for key in each if each[key] is not None} for each in messages]


def _decode(entries: Unchecked, key: str) -> None:
    for entry in entries:
        entry["function"][key] = json.decode(entry["function"][key])
