"""`evopolicygym-session`: how an agent talks to the Host of its Run.

An agent may call this thousands of times, so it imports nothing that takes a millisecond: no
argparse, json or socket, and nothing of this package. The Host checks every request against
schemas/formats/session.schema.json, and writes the line that is printed.
"""

import _socket
import os
import sys
from _json import encode_basestring_ascii as quoted

PROTOCOL = "agent-session/v3"
SOCKET_VARIABLE = "EVOPOLICYGYM_SESSION_SOCKET"
WORKSPACE_VARIABLE = "EVOPOLICYGYM_WORKSPACE"
MOST_INDICES = 2048
PACKET_BYTES = 32 * 1024
# Not a stream on Linux: a confined agent may not open those, or it could reach Docker and D-Bus.
SOCKET_TYPE = _socket.SOCK_SEQPACKET if sys.platform == "linux" else _socket.SOCK_STREAM

_USAGE = """\
usage: evopolicygym-session submit program --episodes SELECTOR
       evopolicygym-session finish ID [ID ...]
       evopolicygym-session status
"""
_HELP = f"""{_USAGE}
  submit   evaluate the folder `program`; each Episode costs one unit of the budget
  finish   name the submissions to choose from, and end the session
  status   show the limits, the budget that is left and the submissions so far

SELECTOR is increasing indices and half-open ranges, such as 0:10,15 (at most {MOST_INDICES}).
The reply is one line of JSON. Exit 0: done. 1: refused, or the Host failed. 2: bad usage.

example:
  evopolicygym-session submit program --episodes 0:10
"""


class _UsageError(Exception):
    pass


class _ClientError(Exception):
    pass


def main() -> int:
    words = sys.argv[1:]
    if "--help" in words or "-h" in words:
        sys.stdout.write(_HELP)
        return 0
    try:
        reply = _exchange(f'{{"protocol":"{PROTOCOL}",{_request_fields(words)}}}\n')
    except _UsageError as error:
        sys.stderr.write(f"{_USAGE}evopolicygym-session: error: {error}\n")
        return 2
    except _ClientError as error:
        problem = f'{{"code":"client_error","message":{quoted(str(error))}}}'
        sys.stderr.write(f'{{"protocol":"{PROTOCOL}","ok":false,"error":{problem}}}\n')
        return 2
    is_ok = '"ok":true' in reply  # in a message, the quotes would be escaped
    (sys.stdout if is_ok else sys.stderr).write(reply)
    return 0 if is_ok else 1


def parse_selector(selector: str) -> list[int]:
    """The indices that `0:10,15` stands for. Raises ValueError."""
    indices: list[int] = []
    for part in selector.split(","):
        ends = part.split(":")
        if len(ends) > 2 or not all(e.isascii() and e.isdigit() and len(e) < 20 for e in ends):
            raise ValueError(f"{part!r} is neither an index such as 7 nor a range such as 0:10")
        start = int(ends[0])
        stop = int(ends[1]) if len(ends) == 2 else start + 1
        if stop <= start:
            raise ValueError(f"the range {part} is empty: it stops before its second number")
        if indices and start <= indices[-1]:
            raise ValueError(f"indices must increase, but {part} comes after {indices[-1]}")
        if len(indices) + stop - start > MOST_INDICES:
            raise ValueError(f"a submission has at most {MOST_INDICES} Episodes")
        indices += range(start, stop)
    return indices


def _request_fields(words: list[str]) -> str:
    match words:
        case ["submit", *rest]:
            return f'"command":"submit","episode_indices":{_submission(rest)}'
        case ["finish", *ids] if ids and not any(word.startswith("-") for word in ids):
            return f'"command":"finish","submission_ids":[{",".join(map(quoted, ids))}]'
        case ["finish", *_]:
            raise _UsageError("finish takes the ids of submissions, such as submission-000001")
        case ["status"]:
            return '"command":"status"'
    raise _UsageError("expected one of the commands above")


def _submission(words: list[str]) -> list[int]:
    parts = [p for w in words for p in (w.split("=", 1) if w.startswith("--episodes=") else [w])]
    match parts:
        case [path, "--episodes", selector] | ["--episodes", selector, path]:
            try:
                indices = parse_selector(selector)
            except ValueError as error:
                raise _UsageError(f"--episodes: {error}") from None
        case _:
            raise _UsageError("submit takes the folder `program` and --episodes SELECTOR")
    program = os.path.join(_variable(WORKSPACE_VARIABLE), "program")
    if os.path.realpath(path) != os.path.realpath(program):
        raise _ClientError(f"only the folder {program} can be submitted, not {path!r}")
    return indices


def _variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise _ClientError(f"there is no session: {name} is set only for the agent of a Run")


def _exchange(request: str) -> str:
    folder, name = os.path.split(_variable(SOCKET_VARIABLE))
    message, reply = request.encode(), b""
    connection = _socket.socket(_socket.AF_UNIX, SOCKET_TYPE)
    try:
        os.chdir(folder or ".")  # a socket's address has room for about 100 bytes
        connection.connect(name)
        for start in range(0, len(message), PACKET_BYTES):
            connection.sendall(message[start : start + PACKET_BYTES])
        while not reply.endswith(b"\n"):
            packet = connection.recv(PACKET_BYTES)
            if not packet:
                raise _ClientError("the Host went away before it replied")
            reply += packet
    except OSError as error:
        raise _ClientError(f"cannot reach the session: {error.strerror}") from None
    finally:
        connection.close()
    return reply.decode()


if __name__ == "__main__":
    sys.exit(main())
