"""Whether Feedback works, repeats, stays bounded and public, and never rewards a failure.

`feedback` may be strict, so it is given only records that an evaluation could make: planned
Episodes, really played, each either done or failed.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from time import monotonic

import attrs

from codegen.runtime import show
from evopolicygym._base.hashing import seed
from evopolicygym._episode.results import is_worse
from evopolicygym._records import (
    Artifact,
    BenchmarkFixture,
    EpisodeRecord,
    EpisodeSpec,
    Feedback,
    PolicyFailure,
    Refusal,
)
from evopolicygym.authoring._conformance import leaks
from evopolicygym.authoring._conformance.blame import fault_of, outside
from evopolicygym.authoring._conformance.findings import ERRORS, Fault
from evopolicygym.authoring._conformance.planning import Plans
from evopolicygym.authoring._conformance.playthrough import Playthrough
from evopolicygym.authoring._conformance.scenarios import ScenarioSecrets
from evopolicygym.authoring._conformance.subject import Subject

_FAILURES: tuple[PolicyFailure, ...] = ("exception", "invalid_action", "timeout", "protocol_error")
_LARGEST_CONTENT = 4 * 2**20
_SMALL_BATCH = 16
_LARGE_BATCH = 1000
_STEPS_BEFORE_A_FAILURE = 3
_MOST_RETRIES = 1000
_TIME_FOR_GROWTH = 0.05


class FeedbackCheck:
    def __init__(self, subject: Subject, plans: Plans, played: Sequence[Playthrough]) -> None:
        self._subject = subject
        self._findings = subject.findings
        self._secrets = ScenarioSecrets(subject, plans)
        self._played = played
        self._slowest = 0.0
        self._keeps_track = subject.has_changed()  # read before `feedback` itself can change it

    def check(self) -> None:
        if not self._played:
            self._findings.skip("Feedback and scoring", "no planned Episode could be played")
            return
        completed = [self._record(play) for play in self._played if play.done]
        # The first fails at once, and the others a few steps in, each in another way.
        failed = [
            self._record(
                play, _FAILURES[index % len(_FAILURES)], min(index, _STEPS_BEFORE_A_FAILURE)
            )
            for index, play in enumerate(self._played)
        ]
        mixed = [
            self._record(play) if play.done and index % 2 == 0 else failed[index]
            for index, play in enumerate(self._played)
        ]
        if not completed:
            what = "Feedback for completed Episodes, and scoring"
            self._findings.skip(what, "no planned Episode was played to its end")
        try:
            if completed:
                self._inspect(completed, "feedback.error")
            self._inspect(failed, "feedback.failed_episode")
            self._check_scoring()
            if completed and len(mixed) > 1 and self._has_time("Feedback for mixed Episodes"):
                self._call(mixed, "feedback.failed_episode")
        except Fault as fault:
            self._report_call(fault)
            return
        if self._has_time("Small seeds and scenarios in Feedback", 2):
            self._check_markers(completed[:2] or failed[:2])
        if completed and self._subject.observation_space and self._slowest < _TIME_FOR_GROWTH:
            self._check_growth(completed[0])

    def _record(
        self, play: Playthrough, failure: PolicyFailure | None = None, steps: int = 0
    ) -> EpisodeRecord:
        transitions = play.transitions
        if failure:
            transitions = transitions[: min(steps, len(transitions) - play.done)]
        policy_seed = seed("policy-seed", self._subject.seed, self._played.index(play))
        return EpisodeRecord(play.episode, policy_seed, play.initial, transitions, failure)

    def _has_time(self, what: str, calls: int = 1) -> bool:
        return self._subject.budget.affords(what, seconds=calls * self._slowest)

    def _call(self, records: Sequence[EpisodeRecord], code: str) -> Feedback:
        failures = sum(record.policy_failure is not None for record in records)
        call = f"feedback() for {len(records) - failures} completed and {failures} failed Episodes"
        self._subject.budget.note_progress()
        before = monotonic()
        try:
            feedback = self._subject.benchmark.feedback(tuple(records))
        except ERRORS as error:
            raise fault_of(self._subject, error, code, call) from None
        self._slowest = max(self._slowest, monotonic() - before)
        if type(feedback) is not Feedback:
            message = f"{call} must return Feedback, not {type(feedback).__name__}"
            raise Fault(code, message, "Feedback", show(feedback))
        contract = self._subject.contract
        if contract and contract.feedback and (wrong := contract.feedback.check(feedback.content)):
            raise outside("feedback", wrong.error(), call)
        return feedback

    def _inspect(self, records: Sequence[EpisodeRecord], code: str) -> None:
        feedback = self._call(records, code)
        texts = leaks.feedback_texts(feedback)
        if (size := len(texts["Feedback.content"])) > _LARGEST_CONTENT:
            self._report_size(size, len(records))
        self._check_leaks(records, texts)
        if self._has_time("Determinism of Feedback"):
            self._compare(feedback, self._call(records, code))

    def _compare(self, feedback: Feedback, again: Feedback) -> None:
        first, second = _comparable(feedback), _comparable(again)
        binaries_differ = _binaries(feedback) != _binaries(again)
        for place in {**first, **second}:
            if (ours := first.get(place)) != (theirs := second.get(place)):
                message = f"{place} differs between two calls with the same records"
                fault = Fault("feedback.nondeterministic", message, show(ours), show(theirs))
                if binaries_differ and feedback.score == again.score:
                    self._findings.doubt(fault, "it may describe an archive that holds the time")
                else:
                    self._report_call(fault)

    def _check_leaks(self, records: Sequence[EpisodeRecord], texts: leaks.Texts) -> None:
        if path := leaks.find_host_path(texts, self._subject.benchmark):
            self._report_leak("path", path[0], "a Host path", path[1])
        for record in records:
            for value in (record.episode.environment_seed, record.policy_seed):
                if leaks.is_telling(value) and (place := leaks.find_value(texts, value)):
                    self._report_leak("seed", place, "a seed", str(value))
            for suspect in self._secrets.telling_parts(record):
                place = leaks.find_value(texts, suspect)
                if place and not leaks.find_value(self._public_texts(records), suspect):
                    self._report_leak("scenario", place, "a private scenario", show(suspect))

    def _public_texts(self, records: Sequence[EpisodeRecord]) -> leaks.Texts:
        """What the Policy has seen or done itself, which Feedback may repeat."""
        seen = [record.initial_observation for record in records]
        for record in records:
            seen += [(each.action, each.step.observation) for each in record.transitions]
        return leaks.spec_texts(self._subject.spec) | {"seen": leaks.text_of(seen)}

    def _check_markers(self, records: Sequence[EpisodeRecord]) -> None:
        for kind in ("seed", "scenario"):
            changed = [attrs.evolve(each, episode=self._marked(each, kind)) for each in records]
            if changed == list(records):
                continue
            with suppress(Fault):  # these records were never planned, so refusing them is fair
                texts = leaks.feedback_texts(self._call(changed, "feedback.error"))
                if place := leaks.find_value(texts, leaks.MARKER):
                    what = "a seed" if kind == "seed" else "a private scenario"
                    self._report_leak(kind, place, what, f"whatever the record's {kind} holds")

    def _marked(self, record: EpisodeRecord, kind: str) -> EpisodeSpec:
        episode = record.episode
        if kind == "scenario":
            paths = set(self._secrets.private_leaves(record))
            return attrs.evolve(episode, scenario=leaks.marked(episode.scenario, paths))
        is_small = not leaks.is_telling(episode.environment_seed)
        return attrs.evolve(episode, environment_seed=leaks.MARKER) if is_small else episode

    def _check_growth(self, record: EpisodeRecord) -> None:
        """Try a large batch if two small ones suggest that it would be too large."""

        def size(count: int) -> int:
            return len(leaks.text_of(self._call([record] * count, "feedback.error").content))

        try:
            small, double = size(_SMALL_BATCH), size(2 * _SMALL_BATCH)
            projected = small + (double - small) * _LARGE_BATCH // _SMALL_BATCH
            if projected > _LARGEST_CONTENT and (large := size(_LARGE_BATCH)) > _LARGEST_CONTENT:
                self._report_size(large, _LARGE_BATCH)
        except Fault as fault:
            # Refusing one Episode many times over is fair. Outgrowing its own schema is not.
            if fault.code == "feedback.schema":
                self._findings.add(fault)

    def _check_scoring(self) -> None:
        direction = self._subject.spec.score_direction
        sign = 1 if direction == "maximize" else -1
        # Actions borrowed from fixtures may play worse than any Policy that is worth scoring.
        # So without a space to draw from, one Episode that beats failing is enough.
        is_strict = self._subject.action_space is not None
        beaten: list[tuple[float, float, Playthrough]] = []
        for play in self._played:
            if not play.done:
                continue
            if not self._has_time("Scoring", 2):
                if not is_strict:
                    return
                break
            played = self._call([self._record(play)], "feedback.error").score
            failed = self._call([self._record(play, "exception")], "feedback.failed_episode").score
            if is_worse(played, failed, direction):
                beaten.append((played, failed, play))
            elif not is_strict:
                return
            else:
                self._check_retries(play, failed)
        if not beaten:
            return
        played, failed, play = min(beaten, key=lambda each: sign * each[0])
        message = (
            f"failing at once scores {failed:g}, which beats {played:g} for playing to the end, "
            "so a Policy gains by crashing"
        )
        fault = Fault("scoring.failure_rewarded", message, found=f"{failed:g}")
        fault.expected = f"a failure that scores {played:g} or worse"
        fault.fixture = BenchmarkFixture(play.episode, play.actions)
        if is_strict or self._beats_good_play_too(failed, sign):
            self._findings.add(fault)
        else:
            self._findings.doubt(fault, "with a prose action_space, only clumsy play was tried")

    def _check_retries(self, play: Playthrough, failed: float) -> None:
        """Penalties may take a play below the failure return, and then it pays to give up."""
        rules = self._subject.rules
        if not (rules.retry_reward and self._has_time("Scoring")):
            return
        count = min(rules.retry_limit, _MOST_RETRIES)
        retry = Refusal(None, "refused", 0, is_final=False, reward=rules.retry_reward)
        record = attrs.evolve(self._record(play), retries=[retry] * count)
        played = self._call([record], "feedback.error").score
        if is_worse(played, failed, self._subject.spec.score_direction):
            message = (
                f"failing scores {failed:g}, which beats {played:g} for playing to the end with "
                f"the penalties of {count} refused actions, so a Policy gains by giving up"
            )
            expected = f"a failure that scores {played:g} or worse"
            self._findings.add(Fault("scoring.failure_rewarded", message, expected, f"{failed:g}"))

    def _beats_good_play_too(self, failed: float, sign: int) -> bool:
        """Whether failing is paid for, or is free in a task where each step has a cost."""
        if failed:
            return sign * failed > 0
        steps = (each.step for play in self._played for each in play.transitions)
        return sign < 0 or all(step.reward < 0 for step in steps if not step.done)

    def _report_call(self, fault: Fault) -> None:
        """An evaluation calls `feedback` once, for just the Environments that it has opened."""
        if self._keeps_track:
            why = "the Benchmark holds state, and may count on one feedback() for all that it opens"
            self._findings.doubt(fault, why)
        else:
            self._findings.add(fault)

    def _report_leak(self, kind: str, place: str, what: str, found: str) -> None:
        message = f"{place} shows {what}"
        self._findings.add(Fault(f"feedback.{kind}_leak", message, f"no {kind}", found))

    def _report_size(self, size: int, episodes: int) -> None:
        message = f"Feedback.content is too large for {episodes} Episodes; cap its lists"
        expected = f"at most {_LARGEST_CONTENT} bytes"
        self._findings.add(Fault("feedback.unbounded", message, expected, f"{size} bytes"))


def _comparable(feedback: Feedback) -> dict[str, object]:
    """Feedback's parts, without the bytes of binary files: archives and videos hold the time."""
    parts: dict[str, object] = {"the score": feedback.score, "Feedback.content": feedback.content}
    for each in feedback.artifacts:
        parts[f"the Artifact {each.name!r}"] = each.content if _is_text(each) else "present"
    return parts


def _binaries(feedback: Feedback) -> list[bytes]:
    return [each.content for each in feedback.artifacts if not _is_text(each)]


def _is_text(artifact: Artifact) -> bool:
    is_text = artifact.media_type.startswith("text/") or artifact.media_type.endswith("json")
    return is_text and not artifact.content.startswith(b"\x1f\x8b")
