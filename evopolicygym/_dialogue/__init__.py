"""A Benchmark as a language model meets it: a prompt, function tools, and observations as text.

This is the one mapping between spaces and what chat servers, trainers and tool protocols take. It
has no I/O, and it judges no action: whatever it reads goes to the Episode, which has the last word.
"""

from evopolicygym._dialogue._chat import CUT_OFF, Chat
from evopolicygym._dialogue._dialogue import ActionFormat, Dialogue
from evopolicygym._dialogue._observations import Picture, Shown
from evopolicygym._dialogue._plain import json_text, to_plain
from evopolicygym._dialogue._tools import Call, Tool, Unreadable, parsed_arguments

__all__ = [
    "CUT_OFF",
    "ActionFormat",
    "Call",
    "Chat",
    "Dialogue",
    "Picture",
    "Shown",
    "Tool",
    "Unreadable",
    "json_text",
    "parsed_arguments",
    "to_plain",
]
