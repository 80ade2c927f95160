"""Whatever a Policy does wrong is its own failure, with a detail that says what to mend."""

import os
import re
import sys
import tempfile

import pytest

from evopolicygym import EvaluationConfig, evaluate
from evopolicygym.execution import ProcessExecution
from tests.evaluation.support import (
    FIRST_SEED,
    Echo,
    answer,
    failure,
    program,
    program_of,
    run,
    source,
)

EXECUTIONS = {
    "confined": ProcessExecution.confined(),
    "unsafe": ProcessExecution.unsafe(),
    "spawned": ProcessExecution.unsafe(start_method="spawn"),
}
every_execution = pytest.mark.parametrize("execution", EXECUTIONS.values(), ids=EXECUTIONS)

# Writes `data` to the Host's pipe, which is the only one it can write to besides its output.
WRITE_TO_HOST = """
def write_to_host(data):
    for descriptor in range(3, 64):
        try:
            while data:
                data = data[os.write(descriptor, data):]
        except OSError:
            pass

def frame(body):
    return b"\\xe9VAL" + len(body).to_bytes(4, "little") + body
"""


@every_execution
def test_printing_is_harmless_even_by_the_megabyte(execution):
    act = "print('x' * 3_000_000); os.write(2, b'\\xff' * 200_000); return 1"
    result = run(act, "print('loading')", Echo(steps=3), execution)
    assert result.feedback.content == [[1, 1, 1]]
    assert result.episodes[0].detail is None


@every_execution
def test_an_exception_shows_the_programs_frames_and_the_last_output(execution):
    files = {
        "policy.py": source(
            "print('old\\n' * 99999); print('last', end=''); lib.fail()", "import lib"
        ),
        "lib/__init__.py": "def fail():\n    raise ValueError('no good')\n",
    }
    summary = failure(program_of(files), execution=execution)
    assert summary.failure == "exception"
    assert re.findall(r'File "(.*)", line (\d+)', summary.detail) == [
        ("policy.py", "3"),
        ("lib/__init__.py", "2"),
    ]
    assert "ValueError: no good" in summary.detail
    assert summary.detail.endswith("old\n\nlast")
    assert len(summary.detail) < 3_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("def make_policy(:\n", 'File "policy.py", line 1'),
        ("x = 1\0\n", "null bytes"),
        ("x = " + "(" * 100_000, "too many nested parentheses"),
        ("", "must define make_policy(context)"),
        ("def make_policy(context): pass", "object with act(observation), not NoneType"),
        ("def make_policy(): pass", "takes 0 positional arguments"),
        ("import no_such_module", "No module named 'no_such_module'"),
        (source("sys.exit(3)"), "SystemExit: 3"),
        (source("raise KeyboardInterrupt"), "KeyboardInterrupt"),
        (source("raise TypeError('x' * 10**6)"), "TypeError: xxx"),
        (source("raise ValueError('\\ud800\\x1b[2J')"), "ValueError: \\ud800\\x1b[2J"),
        (source("return self.act(observation)"), "RecursionError"),
        (source("return input()"), "EOFError"),
    ],
    ids=lambda text: repr(text[-30:]),
)
def test_every_error_that_a_policy_raises_is_an_exception(text, expected):
    summary = failure(program_of({"policy.py": text}))
    assert summary.failure == "exception"
    assert expected in summary.detail
    assert len(summary.detail) < 8_000


@pytest.mark.parametrize(
    ("act", "hint"),
    [
        ("open('log.txt', 'w')", "writes only under tempfile.gettempdir()"),
        ("os.fork()", "no other processes"),
        ("bytearray(2**33)", "has 4,096 MiB of memory"),
        ("import numpy; numpy.ones(2**33)", "has 4,096 MiB of memory"),
    ],
)
def test_an_error_that_confinement_causes_names_the_rule(act, hint):
    assert hint in failure(act).detail


def test_a_timeout_deep_in_a_library_still_names_the_programs_line():
    top = """
        library = {"time": time}
        exec("def dive(n): dive(n - 1) if n else time.sleep(60)", library)
    """
    summary = failure("library['dive'](50)", top, timeout=0.3)
    assert "line 3, in act\n    library['dive'](50)" in summary.detail


@every_execution
def test_a_crash_names_the_signal_and_the_line(execution):
    summary = failure("ctypes.string_at(0)", "import ctypes", execution=execution)
    assert summary.failure == "protocol_error"
    assert "killed by SIGSEGV" in summary.detail
    assert 'File "policy.py", line 3, in act\n    ctypes.string_at(0)' in summary.detail


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        ("os._exit(7)", "exited with status 7"),
        ("os.abort()", "killed by SIGABRT"),
        ("os.closerange(3, 64); time.sleep(60)", "closed its pipe"),
    ],
)
def test_a_process_that_goes_away_is_a_protocol_error(act, expected):
    summary = failure(act)
    assert summary.failure == "protocol_error"
    assert expected in summary.detail


@pytest.mark.parametrize(
    ("line", "execution"),
    [
        *(("while True: pass", execution) for execution in EXECUTIONS.values()),
        ("time.sleep(60)", None),
        ("sum(range(10**15))", None),  # never returns to the interpreter
    ],
)
def test_a_timeout_names_the_stuck_line(line, execution):
    summary = failure(line, execution=execution, timeout=0.15)
    assert summary.failure == "timeout"
    assert summary.detail.endswith(f'File "policy.py", line 3, in act\n    {line}')


@pytest.mark.parametrize(
    "act",
    [
        "while True: print('spam' * 100)",
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); time.sleep(60)",
        "os.kill(os.getpid(), signal.SIGSTOP)",
        "os.close(1); os.close(2); time.sleep(60)",
    ],
)
def test_a_policy_cannot_put_off_its_timeout(act):
    assert failure(act, "import signal", timeout=0.1).failure == "timeout"


def test_names_outside_ascii(tmp_path, monkeypatch):
    (tmp_path / "josé 环境").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "josé 环境"))
    files = {"policy.py": source("règle.é()", "import règle"), "règle.py": "def é():\n  while 1: 0"}
    summary = failure(program_of(files), timeout=0.3)
    assert summary.detail.endswith('File "règle.py", line 2, in é\n    while 1: 0')
    # Python 3.11 reads the .pth file of an editable install in this encoding.
    assert answer("return locale.getencoding()", "import locale") == "UTF-8"


def test_the_time_is_for_the_whole_episode():
    summary = failure("time.sleep(0.02); return 0", benchmark=Echo(steps=1000), timeout=0.3)
    assert summary.failure == "timeout"
    assert 1 <= summary.steps <= 15


def test_a_large_observation_that_is_never_read_is_a_timeout():
    summary = failure(top="time.sleep(60)", benchmark=Echo(observation=bytes(2**23)), timeout=0.3)
    assert summary.failure == "timeout"
    # The same once it is playing: it answers by hand, and so never returns to read.
    act = "write_to_host(frame(b'\\x00')); time.sleep(60)"
    summary = failure(act, WRITE_TO_HOST, Echo(steps=2, observation=bytes(2**23)), timeout=0.3)
    assert (summary.failure, summary.steps) == ("timeout", 1)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("b'hello, Host, how are you?'", "other than an action"),
        ("b'\\xe9VAL\\xff\\xff\\xff\\xff'", "other than an action"),
        ("frame(b'\\x00') * 2", "other than an action"),
        ("frame(b'\\xc1')", "malformed"),
        ("frame(b'')", "malformed"),
        ("frame(b'\\x81\\x01\\x01')", "malformed"),  # a key that is no str
        ("frame(b'\\xd6\\xff\\0\\0\\0\\0')", "malformed"),  # a timestamp
        ("frame(b'\\xdd\\xff\\xff\\xff\\xff')", "malformed"),  # a list of four billion
        ("frame(b'\\xa1\\xff')", "malformed"),
        ("frame(b'\\xcb\\x7f\\xf8' + bytes(6))", "finite"),
        ("frame(b'\\x91' * 70 + b'\\x00')", "nested more than 64"),
        ("frame(b'\\x91' * 60_000 + b'\\x00')", "nested more than 64"),
        ("frame(b'\\xdd\\x01\\0\\0\\0' + b'\\x90' * 2**24)", "more than 2,097,152 parts"),
        ("frame(__import__('pickle').dumps(print))", "malformed"),
    ],
)
def test_garbage_on_the_pipe_is_a_protocol_error(data, expected):
    summary = failure(f"write_to_host({data}); time.sleep(60)", WRITE_TO_HOST)
    assert summary.failure == "protocol_error"
    assert expected in summary.detail


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("{'a': [0, float('nan')]}", "at /a/1: a float must be finite, not nan"),
        ("2**64", "64 bits"),
        ("{1, 2}", "set is not a PolicyValue"),
        ("{1: 2}", "keys must be str"),
        ("'\\ud800'", "lone surrogate"),
        ("bytes(65 * 2**20)", "the limit is 67,108,864"),
        ("[0] * 2**21", "more than 2,097,152 parts"),
        ("eval('[' * 65 + '0' + ']' * 65)", "nested more than 64"),
        ("(loop := [], loop.append(loop))[0]", "cannot contain itself"),
    ],
)
def test_an_action_that_is_no_policy_value_is_a_protocol_error(action, expected):
    summary = failure(f"return {action}")
    assert summary.failure == "protocol_error"
    assert expected in summary.detail


def test_values_just_within_the_limits_cross_both_ways():
    deep = 0
    for _ in range(32):
        deep = [deep]
    for value in (deep, [0] * 65_535, {f"k{i}": "v" for i in range(65_535)}, bytes(20 * 2**20)):
        assert answer("return observation", benchmark=Echo(observation=value)) == value


def test_an_invalid_action_has_its_reason_and_is_not_recorded():
    act = "self.count = getattr(self, 'count', 0) + 1; return 'illegal' if self.count > 2 else 0"
    result = run(act, benchmark=Echo(steps=5))
    [summary] = result.episodes
    assert (summary.failure, summary.steps) == ("invalid_action", 2)
    assert summary.detail == "The action 'illegal' was refused at step 2: that move is not allowed"
    assert result.feedback.content == [[0, 0]]


def test_a_hand_written_space_is_enforced_only_if_it_says_that_it_is_a_schema():
    prose = {"type": "integer", "maximum": 1}
    assert answer("return 5", benchmark=Echo(action_space=prose)) == 5
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **prose}
    assert failure("return 5", benchmark=Echo(action_space=schema)).failure == "invalid_action"


def test_later_episodes_run_after_a_failure_and_every_environment_is_closed():
    benchmark = Echo(reset=lambda index: index)
    act = """
        if observation == 0: os._exit(0)
        if observation == 1: time.sleep(60)
        if observation == 2: raise OSError
        return 'illegal' if observation == 3 else 0
    """
    result = run(act, benchmark=benchmark, episodes=5, timeout=0.2)
    codes = ["protocol_error", "timeout", "exception", "invalid_action", None]
    assert [episode.failure for episode in result.episodes] == codes
    assert benchmark.closed == [0, 1, 2, 3, 4]


@every_execution
def test_the_detail_shows_no_seed_and_no_host_path(execution):
    def refuse(index):
        from evopolicygym.authoring import InvalidAction

        raise InvalidAction(f"{FIRST_SEED} in {os.getcwd()}")

    noisy = program(
        """
        print(self.context.policy_seed, os.getcwd(), __file__, sys.path, dict(os.environ))
        print(sys.modules['evopolicygym'])
        if observation: json.loads('{')
        """,
        "import json",
    )
    records = []
    result = evaluate(
        noisy,
        Echo(reset=lambda index: index, step=refuse),
        execution=execution,
        config=EvaluationConfig(episodes=2),
        on_record=records.append,
    )
    assert 'File "<python>/json/decoder.py"' in result.episodes[1].detail
    for summary, record in zip(result.episodes, records, strict=True):
        secrets = [str(record.policy_seed), str(record.episode.environment_seed), "hidden-scenario"]
        places = [os.getcwd(), sys.prefix, sys.base_prefix, tempfile.gettempdir(), "evopolicygym-"]
        assert "<seed>" in summary.detail
        assert [text for text in secrets + places if text in summary.detail] == []
