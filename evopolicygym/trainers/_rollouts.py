"""TRL's `rollout_func`: a batch of Episodes, played turn by turn, and handed over through a store.

1. There is exactly one row for each prompt, in their order, since TRL groups rows by position.
2. A row is made from what the store holds, and the store has marked it consumed by then.
3. A batch enters the store whole and consumed, in one transaction. So no other trainer can claim a
   part of it, and a kill leaves nothing that a restart could take for a fresh sample.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from secrets import token_hex
from typing import get_args

import attrs

from codegen.runtime import Unchecked
from evopolicygym._dialogue import ActionFormat, Chat, Dialogue
from evopolicygym._records.trajectories import Conversation, Trajectory
from evopolicygym.benchmark import Benchmark
from evopolicygym.episode import Episode, Rules
from evopolicygym.errors import InputError
from evopolicygym.trainers._rewards import check_reward
from evopolicygym.trainers._tasks import Task, Tasks
from evopolicygym.trainers._template import Template
from evopolicygym.trajectory import RewardKind, Sample, Store, Transcript, training_rows


class Rollouts:
    """Plays a Benchmark's Episodes with the model that TRL is training.

    Give it to GRPOTrainer as `rollout_func`, with its `reward` and a dataset of its `rows`.

    The trainer may learn from `split` alone. `system_prompt` and `action_format` are as for a
    Model. An Episode whose conversation outgrows `max_tokens`, by default the model's context,
    fails. A fault of the Benchmark raises EvaluationError, and nothing of that batch is kept.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        store: Store,
        *,
        reward: RewardKind = "score",
        split: str = "train",
        system_prompt: str | None = None,
        action_format: ActionFormat | None = None,
        max_tokens: int | None = None,
        environment_timeout_seconds: float | None = 60.0,
    ) -> None:
        training_rows((), split=split)  # which checks it
        if not isinstance(store, Store):
            raise InputError(f"the store must be a Store, such as Store({store!r}, create=True)")
        if action_format not in (None, *get_args(ActionFormat)):
            raise InputError(
                f"the action format must be tools, json or text, not {action_format!r}"
            )
        if max_tokens is not None and (type(max_tokens) is not int or max_tokens < 1):
            raise InputError(f"max_tokens must be a positive integer, not {max_tokens!r}")
        self._rules = Rules(benchmark, timeout_seconds=environment_timeout_seconds)
        check_reward(reward, self._rules.spec)
        self._tasks, self._dialogue = Tasks(benchmark), Dialogue.of(self._rules.spec)
        self._store, self._reward, self._split = store, reward, split
        self._prompt, self._format, self._max_tokens = system_prompt, action_format, max_tokens

    def rows(
        self, split: str | None = None, *, count: int | None = None, seed: int | None = None
    ) -> list[dict[str, str]]:
        """A dataset's rows: one for each task of the split's file, or else for 1,000 Episodes.

        A row's `prompt` only names its task, and the model never sees it.
        """
        return [{"prompt": name} for name in self._tasks.names(split or self._split, seed, count)]

    def __call__(self, prompts: Sequence[str], trainer: Unchecked) -> dict[str, Unchecked]:
        """Play each prompt's task once, and give the columns that TRL asks of a `rollout_func`."""
        tasks = list(map(self._tasks.named, prompts))
        is_training = trainer.model.training
        for task in tasks:
            if is_training and self._split not in ("all", task.split):
                raise InputError(
                    f"the training set has tasks of {task.split!r}, and only {self._split!r} may be "
                    "trained on; name another with Rollouts(split=...)"
                )
        played = self._play(tasks, trainer)
        if is_training:
            # A step recurs after a restart, on each process, and in other runs.
            update = f"step-{trainer.state.global_step}-{token_hex(6)}"
            played = [attrs.evolve(each, consumed_by=update) for each in played]
        self._store.add(played)
        stored = [self._store[each.trajectory_id] for each in played]
        rows = training_rows(stored, reward=self._reward, split="all")
        logprobs = [row["logprobs"] for row in rows]
        return {
            "prompt_ids": [row["prompt_ids"] for row in rows],
            "completion_ids": [row["completion_ids"] for row in rows],
            "logprobs": None if None in logprobs else logprobs,
            "env_mask": [row["env_mask"] for row in rows],
            "episode_reward": [row["reward"] for row in rows],
            "trajectory_id": [row["trajectory_id"] for row in rows],
        }

    @staticmethod
    def reward(episode_reward: Sequence[float], **columns: object) -> list[float]:
        """The reward function. Others beside it get `episode_reward` and `trajectory_id` too."""
        return list(episode_reward)

    def play(self, rows: Iterable[dict[str, str]], trainer: Unchecked) -> list[Trajectory]:
        """Sample each row once with the trainer's model, as for a held-out score, and store that.

        Nothing is consumed.
        """
        tasks, played = [self._tasks.named(row["prompt"]) for row in rows], []
        size, was_training = trainer.args.generation_batch_size, trainer.model.training
        trainer.model.eval()
        try:
            for start in range(0, len(tasks), size):
                played += self._play(tasks[start : start + size], trainer)
        finally:
            trainer.model.train(was_training)
        self._store.add(played)
        return played

    def _play(self, tasks: Sequence[Task], trainer: Unchecked) -> list[Trajectory]:
        _refuse_lockstep(trainer)
        template = Template(trainer, self._dialogue, self._format)
        config = trainer.model.config
        limit = self._max_tokens or config.get_text_config().max_position_embeddings
        longest_prompt = limit - (trainer.max_completion_length or 1)
        with ExitStack() as stack:
            plays = [self._begin(task, template, trainer, stack) for task in tasks]
            if (longest := max(len(each.tokens) for each in plays)) > longest_prompt:
                raise InputError(
                    f"a first prompt of {longest} tokens and a reply of max_completion_length "
                    f"({trainer.max_completion_length}) do not fit in {limit} tokens"
                )
            while running := [each for each in plays if not each.chat.episode.done]:
                # TRL has no public way to sample with whichever engine it was given.
                prompts = [each.tokens for each in running]
                replies, logprobs, *_ = trainer._generate_single_turn(prompts, None, 1)
                for at, each in enumerate(running):
                    each.take(replies[at], logprobs and logprobs[at], longest_prompt)
            name = config.name_or_path or type(trainer.model).__name__
            return [each.finish(name, self._reward) for each in plays]

    def _begin(self, task: Task, template: Template, trainer: Unchecked, stack: ExitStack) -> _Play:
        rules, prompt = self._rules, self._prompt
        if prompt is None:
            prompt = self._dialogue.prompt(rules.spec, template.format)
        version = trainer.state.global_step
        transcript = Transcript(rules.benchmark, policy_version=version, split=task.split)
        episode = stack.enter_context(Episode(rules, task.episode, sinks=[transcript]))
        return _Play(Chat(self._dialogue, template.format, prompt, episode), transcript, template)


class _Play:
    """One Episode, and all the tokens that its model has read and written."""

    def __init__(self, chat: Chat, transcript: Transcript, template: Template) -> None:
        self.chat, self._transcript, self._template = chat, transcript, template
        self.tokens = template.opening(chat.messages)

    def take(self, reply: list[int], logprobs: list[float] | None, longest_prompt: int) -> None:
        self._turn(reply, logprobs)
        chat = self.chat
        if chat.episode.done:
            return
        said, *answers = chat.messages[chat.turn_starts[-1] :]
        answer = self._template.answer(said, answers)
        if len(self.tokens) + len(answer) <= longest_prompt:
            self.tokens = self.tokens + answer
            return
        # Were this a truncation, filling the context would be a way out wherever steps cost.
        while not chat.episode.done:
            self._turn([], None if logprobs is None else [], ["the context is full"])

    def finish(self, model: str, reward: RewardKind) -> Trajectory:
        messages, tools = self.chat.messages, self._template.tools
        conversation = Conversation(model=model, tools=tools, messages=messages)
        self._transcript.describe(conversation=conversation)
        if self.chat.episode.finish().score is None and reward == "score":
            self.chat.episode.score()  # raises the reason why it has none
        return self._transcript.trajectory

    def _turn(
        self, tokens: list[int], logprobs: list[float] | None, events: Sequence[str] = ()
    ) -> None:
        prompt, chat = self.tokens, self.chat
        reply = self._template.reply(prompt, tokens, len(chat.turn_starts))
        action, problem = chat.read(reply)
        self._transcript.note(
            Sample(
                action, token_ids=tokens, logprobs=logprobs, prompt_token_ids=prompt, events=events
            )
        )
        chat.play(reply, action, problem)
        self.tokens = prompt + tokens


def _refuse_lockstep(trainer: Unchecked) -> None:
    """These engines wait for every process in each turn, and Episodes end at different turns."""
    is_shared = trainer.use_vllm or trainer.is_deepspeed_enabled or trainer.is_fsdp_enabled
    if trainer.accelerator.num_processes > 1 and is_shared:
        raise InputError(
            "Rollouts cannot sample on several processes with vLLM, DeepSpeed or FSDP; "
            "use one process, or EnvironmentFactory"
        )
