"""The arguments and the output that `evaluate`, `compare` and `suite` have for language models."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Final

from evopolicygym.cli import _options
from evopolicygym.errors import InputError

if TYPE_CHECKING:
    from evopolicygym.models import Model, Usage
    from evopolicygym.policy import PolicyValue

_FOR_MODELS: Final = (
    *("base_url", "concurrency", "system_prompt", "system_prompt_file", "temperature"),
    *("max_tokens", "option", "action_format", "request_timeout", "retries"),
)
FOR_PROGRAMS: Final = (
    "workers",
    "ray",
    "memory",
    "scratch",
    "program_size",
    "allow_unsafe_process",
)


def add_models(parser: argparse.ArgumentParser, *, several: bool) -> None:
    again = " (repeatable)" * several
    group = parser.add_argument_group(
        "language models", "The key is read from OPENAI_API_KEY, if that is set."
    )
    add = group.add_argument
    add(
        "--model",
        action="append",
        type=_options.text,
        metavar="NAME",
        help=f"play this model in place of a Program{again}",
    )
    add(
        "--base-url",
        action="append",
        metavar="URL",
        help="its OpenAI-compatible server, ending in /v1" + " (one, or one for each)" * several,
    )
    add(
        "--concurrency",
        type=_options.count,
        metavar="N",
        help="Episodes at once (default: 16, but one for a hand-written Benchmark)",
    )
    prompt = group.add_mutually_exclusive_group().add_argument
    prompt("--system-prompt", metavar="TEXT", help="default: from the Benchmark's descriptions")
    prompt("--system-prompt-file", type=Path, metavar="FILE", help="the same, from a UTF-8 file")
    add("--temperature", type=float, metavar="T", help="default: the server's")
    add("--max-tokens", type=_options.count, metavar="N", help="a reply's (default: the server's)")
    add(
        "--option",
        action="append",
        metavar="K=V",
        help="another field of each request, as top_p=0.9; V is JSON, or else text (repeatable)",
    )
    add(
        "--action-format",
        choices=("tools", "json", "text"),
        help="how a model gives an action (default: what suits the action space)",
    )
    add(
        "--request-timeout",
        type=_options.seconds,
        metavar="SECONDS",
        help="the time for one reply (default: 600)",
    )
    add(
        "--retries",
        type=_options.natural,
        metavar="N",
        help="after a rate limit, a server's error or a timeout (default: 6)",
    )


def models(arguments: argparse.Namespace) -> list[Model]:
    """The models that were named. An option that would have no effect is refused."""
    names: list[str] = arguments.model or []
    for name in FOR_PROGRAMS if names else _FOR_MODELS:
        if (value := getattr(arguments, name)) is not None and value is not False:
            needs = "with --model" if names else "without --model NAME"
            raise InputError(f"--{name.replace('_', '-')} has no effect {needs}")
    if not names:
        return []
    if arguments.timeout != _options.POLICY_SECONDS:
        raise InputError("--timeout is for a Program; a model has --request-timeout")
    from evopolicygym.models import Model

    urls: list[str] = arguments.base_url or []
    if len(urls) not in (1, len(names)):
        raise InputError(
            "--model needs --base-url URL, once or once for each model, "
            "such as http://127.0.0.1:8080/v1"
        )
    limits = {"timeout_seconds": arguments.request_timeout, "retries": arguments.retries}
    return [
        Model(
            name,
            url,
            system_prompt=_system_prompt(arguments),
            options=_request_options(arguments),
            action_format=arguments.action_format,
            **{key: value for key, value in limits.items() if value is not None},
        )
        for name, url in zip(names, urls * (len(names) // len(urls)), strict=True)
    ]


def _system_prompt(arguments: argparse.Namespace) -> str | None:
    path: Path | None = arguments.system_prompt_file
    try:
        prompt: str | None = (
            path.read_text("utf-8-sig").strip() if path else arguments.system_prompt
        )
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8 text (byte {error.start})") from None
    if path and not prompt:
        raise InputError(f"{path}: it is empty; write the prompt there, or leave the option out")
    return prompt


def _request_options(arguments: argparse.Namespace) -> dict[str, PolicyValue]:
    named = {"temperature": arguments.temperature, "max_tokens": arguments.max_tokens}
    options = {name: value for name, value in named.items() if value is not None}
    for word in arguments.option or ():
        name, equals, text = word.partition("=")
        if not (name and equals):
            raise InputError("--option takes K=V, such as top_p=0.9")
        if name in options:
            raise InputError(f"the option {name} is given twice")
        try:
            options[name] = json.loads(text)
        except (ValueError, RecursionError):
            if text[:1] in ("{", "[") or text in ("True", "False", "None"):
                raise InputError(f"--option {name}: the value is not valid JSON") from None
            options[name] = text
    return options


def tokens_text(usage: Usage) -> str:
    """For the progress bar."""
    return f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"


def rows(model: Model, usage: Usage) -> dict[str, str]:
    """For the summary of an evaluation."""
    counts = {
        "retried": usage.retries,
        "cut off at the limit of tokens": usage.cut_off,
        "shortened to fit the context": usage.shortened,
    }
    notes = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
    requests = f"{usage.requests:,} answered{notes}"
    return {"Model": model.name, "Requests": requests, "Used": tokens_text(usage)}
