"""Let a coding agent improve a Program under a budget of Episodes.

The agent and its Policies are confined. When it finishes, its candidates are
validated and the best is assessed, both on Episodes that it never saw.

AGENT is codex, claude-code, kimi-code or qoder; tuner, which tunes CartPole
offline; or any command, in quotes. Exit 1 means that the agent or the Host failed.
"""

from __future__ import annotations

import argparse

from evopolicygym.cli import _options

EXAMPLES = """
evopolicygym run cartpole --agent tuner --record-to run-1
evopolicygym run cartpole my_policy/ --agent codex --model MODEL --effort high --record-to run-2
evopolicygym run cartpole --agent "python my_agent.py" --budget 200 --record-to run-3
evopolicygym run --resume run-2
evopolicygym run --assess run-3
"""


def configure(parser: argparse.ArgumentParser) -> None:
    _options.add_benchmark(parser, optional=True)
    parser.add_argument(
        "program",
        nargs="?",
        metavar="PROGRAM_DIR",
        help="a folder with policy.py to start from (default: the Benchmark's baseline)",
    )
    _options.add_json(parser)
    parser.add_argument("--quiet", action="store_true", help="show no progress")

    job = parser.add_mutually_exclusive_group(required=True)
    for flag, purpose in (
        ("--record-to", "start a Run, in this new folder"),
        ("--resume", "go on with a Run that was stopped, killed or ended by a fault"),
        ("--assess", "validate and assess a Run that ended without `finish`"),
    ):
        job.add_argument(flag, type=_options.text, metavar="DIR", help=purpose)

    agent = parser.add_argument_group("the agent")
    agent.add_argument("--agent", type=_options.text)
    agent.add_argument("--model", type=_options.text)
    agent.add_argument("--effort", type=_options.text, help="how hard the model thinks")
    agent.add_argument("--executable", metavar="PATH", help="where that agent's program is")
    for flag, metavar, purpose in (
        ("--agent-env", "NAME", "a further variable that it inherits"),
        ("--agent-read", "PATH", "a further file or folder that it may read"),
        ("--agent-settings", "PATH", "a file or folder of its own that it may write"),
        ("--skill", "DIR", "a Skill to put in its workspace"),
    ):
        agent.add_argument(flag, action="append", metavar=metavar, help=f"{purpose} (repeatable)")
    agent.add_argument(
        "--agent-timeout", type=_options.seconds, metavar="SECONDS", help="default: 3600"
    )

    rules = parser.add_argument_group("the budget")
    for flag, purpose in (
        ("--budget", "Episodes for all submissions (default: 1000)"),
        ("--pool", "Episodes to choose from (default: the budget)"),
        ("--max-submissions", "default: the budget"),
        ("--max-episodes-per-submission", "default: the pool"),
    ):
        rules.add_argument(flag, type=_options.count, metavar="N", help=purpose)
    rules.add_argument("--spend-all", action="store_true", help="refuse `finish` while any is left")
    rules.add_argument("--split", type=_options.text, help="default: train")
    rules.add_argument(
        "--seed", type=_options.seed, help="default: a secret one, kept in the record"
    )
    rules.add_argument(
        "--retention", type=_options.size, metavar="SIZE", help="for bulk Artifacts (default: 1G)"
    )
    rules.add_argument(
        "--trajectories", metavar="STORE", help="record the submissions' Episodes in this store"
    )

    held_out = parser.add_argument_group("held-out Episodes")
    for phase, count, split in (
        ("validation", "for each candidate (default: each task, or 20)", "validation"),
        ("assessment", "for the chosen one (default: each task, or 100)", "test"),
    ):
        held_out.add_argument(
            f"--{phase}-episodes", type=_options.natural, metavar="N", help=f"{count}; 0 for none"
        )
        held_out.add_argument(
            f"--{phase}-split", type=_options.text, metavar="SPLIT", help=f"default: {split}"
        )
    held_out.add_argument("--max-candidates", type=_options.count, metavar="N", help="default: 3")
    held_out.add_argument(
        "--candidate",
        action="append",
        metavar="ID",
        help="with --assess (repeatable; default: the best by training score)",
    )
    _options.add_execution(parser)


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.cli._commands import _run_jobs, _run_summary

    with _options.stdout_to_stderr():
        stored = _run_jobs.perform(arguments)
    if arguments.json:
        from evopolicygym._records.commands_generated.run import Ran

        candidates = stored.validation and stored.validation.candidates
        _options.print_as(Ran, stored, benchmark_id=stored.benchmark.id, validation=candidates)
    else:
        print(_run_summary.as_text(stored))
    return int(not arguments.assess and str(stored.terminal_reason).endswith("_failed"))
