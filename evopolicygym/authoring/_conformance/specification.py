"""Whether the spec is valid, static, free of secrets, and true to the constructor."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from inspect import Parameter, signature

from codegen import publish_space
from codegen.runtime import Unchecked, show
from evopolicygym._episode.spaces import enforced_space
from evopolicygym.authoring._conformance.findings import ERRORS, Fault, Findings
from evopolicygym.authoring._conformance.leaks import (
    find_host_path,
    find_value,
    is_telling,
    spec_texts,
)
from evopolicygym.authoring._conformance.planning import Plans
from evopolicygym.authoring._conformance.subject import AnySpace, Subject
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark
from evopolicygym.authoring.sampling import Sampler, SamplingError
from evopolicygym.benchmark import Benchmark, BenchmarkSpec
from evopolicygym.policy import PolicyValue

_METHODS = ("episodes", "make_environment", "feedback")
_SAMPLES = 40


def read_spec(benchmark: Benchmark) -> BenchmarkSpec:
    """Raises Fault unless this is a Benchmark with a spec."""
    missing = [name for name in _METHODS if not callable(getattr(benchmark, name, None))]
    if missing or isinstance(benchmark, type) or "spec" not in dir(benchmark):
        lacks = f"it lacks {', '.join(missing or ['spec'])}"
        reason = "it is a class; pass an instance" if isinstance(benchmark, type) else lacks
        raise Fault("benchmark.interface", f"{show(benchmark)} is no Benchmark: {reason}")
    try:
        spec = benchmark.spec
    except ERRORS as error:
        raise Fault.raised("spec.invalid", "reading spec", error) from None
    if type(spec) is not BenchmarkSpec:
        message = f"spec must be a BenchmarkSpec, not {type(spec).__name__}"
        raise Fault("spec.invalid", message, "a BenchmarkSpec", show(spec))
    return spec


def read_space(
    benchmark: Benchmark, spec: BenchmarkSpec, name: str, findings: Findings
) -> AnySpace | None:
    """The `observation` or the `action` space, if it is a schema."""
    description = getattr(spec, f"{name}_space")
    if isinstance(benchmark, SchemaBenchmark):
        compiled: AnySpace = getattr(benchmark.contract, name)
        if publish_space(compiled.schema) == description:
            return compiled
    try:
        space = enforced_space(description)
    except ValueError as error:
        findings.add(Fault("spec.space", f"{name}_space has `$schema` but is no space: {error}"))
        return None
    if space is None:
        what = "Observations against their space" if name == "observation" else "Sampled actions"
        findings.skip(what, f"{name}_space is prose, without `$schema`")
    return space


def check_spec(subject: Subject, plans: Plans) -> None:
    """Call this last: the spec must have outlasted every other stage unchanged."""
    findings, texts = subject.findings, spec_texts(subject.spec)
    try:
        again = read_spec(subject.benchmark)
    except Fault as fault:
        findings.add(fault)
    else:
        if again != subject.spec:
            later = spec_texts(again)
            texts["spec"], later["spec"] = repr(subject.spec), repr(again)
            place = next(place for place in texts if texts[place] != later[place])
            message = f"{place} changed during the check; a spec must be static"
            findings.add(Fault("spec.unstable", message, show(texts[place]), show(later[place])))

    if found := find_host_path(texts, subject.benchmark):
        findings.add(Fault("spec.leak", f"{found[0]} shows a Host path", "no path", found[1]))
    for plan in plans.values():
        varies = any(episode.scenario != plan[0].scenario for episode in plan)
        for episode in plan:
            seed, scenario = episode.environment_seed, episode.scenario
            if is_telling(seed) and (shown := find_value(texts, seed)):
                findings.add(Fault("spec.leak", f"{shown} shows a seed", "no seed", str(seed)))
            is_secret = varies and isinstance(scenario, dict) and scenario
            if is_secret and (shown := find_value(texts, scenario)):
                message = f"{shown} shows a scenario"
                findings.add(Fault("spec.leak", message, "no scenario", show(scenario)))


def has_default_parameters(benchmark: Benchmark) -> bool:
    """Whether it publishes what its class does when called with no arguments."""
    try:
        default = type(benchmark)().spec
    except ERRORS:
        return True  # there are no defaults to differ from
    return default.environment_parameters == benchmark.spec.environment_parameters


def check_parameters(subject: Subject, passed: Mapping[str, object]) -> None:
    """See that it publishes the arguments `passed`, and others when it is built with those."""
    kind: Unchecked = type(subject.benchmark)
    published = subject.spec.environment_parameters
    try:
        accepted = signature(kind).parameters
    except ValueError:
        accepted = signature(lambda: None).parameters
    keywords = (Parameter.KEYWORD_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    renamed = subject.contract.keywords if subject.contract else {}
    name_of = {keyword: name for name, keyword in renamed.items()}
    keyword_of = {name_of.get(k, k): k for k, each in accepted.items() if each.kind in keywords}
    current = {name: published[name] for name in keyword_of if name in published}
    # A generated `config` is only another way to pass the rest.
    untried = set(keyword_of) - ({"config"} - set(published) if subject.contract else set())
    for given, argument in passed.items():
        name = name_of.get(given, given)
        if name in published and isinstance(argument, str | int | float):
            untried.discard(name)
            _compare(subject, name, argument, published[name])
    for name, value in current.items():
        # Each is tried alone too, for two arguments that must agree when both are given.
        for other, rest in (
            (other, rest) for other in _other_values(subject, name, value) for rest in (current, {})
        ):
            if not subject.budget.affords("Published parameters"):
                break
            try:
                arguments = rest | {name: other}
                spec = kind(**{keyword_of[key]: each for key, each in arguments.items()}).spec
                found = spec.environment_parameters.get(name)
            except ERRORS:
                continue  # refusing a value is right
            untried.discard(name)
            _compare(subject, name, other, found)
            break
    if untried:
        reason = f"no other value of {', '.join(sorted(untried))} could be tried"
        subject.findings.skip("Published parameters", reason)


def _compare(subject: Subject, name: str, passed: PolicyValue, published: PolicyValue) -> None:
    if published != passed:
        call = f"{type(subject.benchmark).__name__}({name}={show(passed)})"
        message = f"{call} publishes {name}={show(published)} in environment_parameters"
        subject.findings.add(Fault("parameters.mismatch", message, show(passed), show(published)))


def _other_values(subject: Subject, name: str, value: PolicyValue) -> Iterator[PolicyValue]:
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value + 1, value - 1, value * 2)
        if isinstance(value, float) and value:
            yield value / 2
    elif isinstance(value, list) and value and isinstance(last := value[-1], int | float):
        yield [*value[:-1], not last if isinstance(last, bool) else last + 1]
    if subject.contract:
        sampler = Sampler(subject.contract.parameters, subject.seed)
        with suppress(SamplingError):
            for _ in range(_SAMPLES):
                sample = sampler.sample()
                # Containers are left out, as defaults may be filled in inside them.
                other = sample.get(name) if isinstance(sample, dict) else None
                if isinstance(other, str | int | float) and other != value:
                    yield other
