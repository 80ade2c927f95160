"""Both faces in the real GRPOTrainer. The model is tiny, and a script chooses its tokens."""

import itertools
import json
from pathlib import Path

import pytest
import torch
import trl
from cartpole import CartPoleBenchmark
from datasets import Dataset
from lookup_submit import LookupSubmitBenchmark, LookupSubmitEnvironment
from sql_analyst import SqlAnalystBenchmark
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
from trl import GRPOConfig, GRPOTrainer

from evopolicygym.errors import EvaluationError, InputError
from evopolicygym.trainers import EnvironmentFactory, Rollouts
from evopolicygym.trajectory import Store, Transcript, compute_advantages, replay

LOOKUP = LookupSubmitBenchmark(random_value=True)
TEMPLATES = Path(trl.__file__).with_name("chat_templates")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Store("s.db", create=True) as store:
        yield store


def call(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def trainer_of(face, reply=None, *, template=None, eval_rows=None, **config):
    """`reply` gets a prompt's text and its place in the batch. Without one the model samples."""
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    if template:
        tokenizer.chat_template = (TEMPLATES / f"{template}.jinja").read_text()
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    tokens = {"vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id}
    model = LlamaForCausalLM(
        LlamaConfig(num_hidden_layers=1, max_position_embeddings=4096, **sizes, **tokens)
    )
    prompts = []

    def generate(input_ids, attention_mask, **options):
        replies = []
        for at, (ids, mask) in enumerate(zip(input_ids, attention_mask, strict=True)):
            prompts.append(tokenizer.decode(ids[mask.bool()]))
            replies.append(torch.tensor(tokenizer.encode(reply(prompts[-1], at) + "<|im_end|>")))
        padded = torch.nn.utils.rnn.pad_sequence(replies, True, tokenizer.eos_token_id)
        return torch.cat([input_ids, padded], dim=1)

    if reply:
        model.generate = generate
    settings = {"per_device_train_batch_size": 4, "num_generations": 2, "max_steps": 1}
    settings |= {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no"}
    if isinstance(face, Rollouts):
        way = {"rollout_func": face, "reward_funcs": face.reward}
    else:
        way = {"environment_factory": face}
    trainer = GRPOTrainer(
        model,
        args=GRPOConfig("out", **settings | config),
        train_dataset=Dataset.from_list(face.rows(count=8, seed=0)),
        eval_dataset=eval_rows and Dataset.from_list(eval_rows),
        processing_class=tokenizer,
        **way,
    )
    trainer.prompts = prompts
    return trainer


def logged(trainer):
    return next(iter(map(list, trainer._logs["rewards"].values())))


def test_trl_trains_on_the_stores_rewards_with_our_advantages(store):
    def reply(prompt, at):
        value = prompt.partition("user\nvalue=")[2].partition("<")[0]
        return f"submit:{value}" if value else "submit:0" if at == 1 else "lookup"

    rollouts = Rollouts(LOOKUP, store, reward="return")
    trainer = trainer_of(rollouts, reply, max_steps=2)
    before = trainer.model.lm_head.weight.clone()
    trainer.train()

    assert not torch.equal(before, trainer.model.lm_head.weight)
    assert [each.policy_version for each in store] == [0] * 4 + [1] * 4
    assert all(each.consumed_by and replay(each, LOOKUP) is None for each in store)
    assert logged(trainer) == pytest.approx([1.1, -1.05, 1.1, 1.1])
    ours = compute_advantages(list(store)[4:], group_size=2)
    assert list(trainer._logs["advantages"]) == pytest.approx(ours, abs=1e-5)
    *said, _, _ = list(store)[-1].conversation.messages
    messages = [{"role": each.role, "content": each.content} for each in said]
    options = {"tokenize": False, "add_generation_prompt": True}
    assert trainer.prompts[-1] == trainer.processing_class.apply_chat_template(messages, **options)


def test_a_model_that_babbles_fails_and_is_still_trained_and_evaluated(store):
    rollouts = Rollouts(CartPoleBenchmark(), store)
    held_out = rollouts.rows("validation", count=2)
    options = {"max_completion_length": 4, "per_device_eval_batch_size": 4}
    trainer = trainer_of(rollouts, eval_rows=held_out, gradient_accumulation_steps=2, **options)
    trainer.train()
    trainer.evaluate()
    kinds = [(each.split, bool(each.consumed_by), each.failure) for each in store]
    assert (
        kinds
        == [("train", True, "invalid_action")] * 8 + [("validation", False, "invalid_action")] * 4
    )


@pytest.mark.parametrize("template", ["qwen2_5", "qwen3"])
def test_tool_calls_never_restart_the_context(store, template):
    """Qwen3's template drops the reasoning of earlier turns."""
    thought = "<think>\nHm.\n</think>\n\n" * (template == "qwen3")
    turns = [
        "No call.",
        call("list_tables") + "\n" + call("list_tables"),
        call("answer", values=[]),
    ]

    def reply(prompt, at):
        return thought + turns[prompt.count("<|im_start|>assistant") - 1]

    rollouts = Rollouts(SqlAnalystBenchmark(), store)
    trainer = trainer_of(rollouts, reply, template=template, per_device_train_batch_size=2)
    trainer.train()

    steps = next(iter(store)).transitions
    assert [each.refusal for each in steps] == ["unparsable", None, None]
    assert not any(steps.column("context_restarts")) and steps[-1].terminated
    assert trainer.prompts[-1].count("<tool_response>\n" + steps[1].observation) == 1
    assert trainer.prompts[-1].count("Hm.") == 2 * bool(thought)
    assert "This call was not carried out" in trainer.prompts[-1]


def test_no_broken_call_stops_the_training(store):
    bodies = ['{"name": ""}', '{"arguments": 3}', "[1]", "{", '{"name": 7, "arguments": [NaN]}']
    bodies += ['{"name": "\\ud800", "arguments": {}}', '{"name": "query", "arguments": "x"}']
    bodies += ['{"name": "query", "arguments": {"sql": "\\ud800"}}']
    rollouts = Rollouts(SqlAnalystBenchmark(), store, system_prompt="")

    def reply(prompt, at):
        return f"<tool_call>\n{bodies[at]}\n</tool_call>"

    trainer = trainer_of(rollouts, reply, template="qwen2_5", per_device_train_batch_size=8)
    played = rollouts.play(rollouts.rows(count=8), trainer)
    assert [(each.failure, each.score) for each in played] == [("invalid_action", -1)] * 8


def test_a_template_without_tools_gets_text(store):
    answer = json.dumps({"name": "answer", "arguments": {"values": []}})
    trainer_of(Rollouts(SqlAnalystBenchmark(), store), lambda *_: answer).train()
    assert {each.failure for each in store} == {None}
    with pytest.raises(InputError, match="no tool calls"):
        trainer_of(Rollouts(SqlAnalystBenchmark(), store, action_format="tools")).train()


def test_the_factory_shows_the_files_tools_and_scores_every_ending(store):
    benchmark = SqlAnalystBenchmark()
    scripts = [
        [call("list_tables"), call("answer", values=[]), call("list_tables")],
        [],
        [call("list_tables")],
        [call("query", sql=7), call("answer", values=[])],
    ]

    def reply(prompt, at):
        if prompt.count("<|im_start|>assistant") > 1:
            return "Done."
        return "\n".join(scripts[at]) or "I give up."

    def sinks(split):
        return [Transcript(benchmark, policy_version=0, split=split, store=store)]

    factory = EnvironmentFactory(benchmark, sinks=sinks)
    trainer = trainer_of(factory, reply, template="qwen2_5", max_completion_length=1000)
    trainer.train()

    assert logged(trainer) == pytest.approx([-0.02, -1, -1, -0.03])
    first, second, third, fourth = store
    assert first.task_id == second.task_id != third.task_id == fourth.task_id
    shown = trainer.prompts[0].partition("<tools>\n")[2].partition("\n</tools>")[0].splitlines()
    assert len(shown) == 4
    assert all(json.loads(each) in first.tool_contract.tools for each in shown)
    assert "The action was refused" in trainer.prompts[-1]


@pytest.mark.parametrize("face", ["rollouts", "factory"])
def test_a_fault_stops_the_training_unseen(store, monkeypatch, face):
    monkeypatch.setattr(LookupSubmitEnvironment, "step", lambda *_: {}["the secret"])
    face = Rollouts(LOOKUP, store) if face == "rollouts" else EnvironmentFactory(LOOKUP)
    replies = itertools.chain([call("act", action="lookup")] * 4, itertools.repeat("Done."))
    trainer = trainer_of(face, lambda *_: next(replies), template="qwen2_5")
    with pytest.raises(EvaluationError, match="step"):
        trainer.train()
    assert trainer.state.global_step == 0 and "secret" not in "".join(trainer.prompts)


def test_the_examples_in_the_manual(store):
    ready = trainer_of(EnvironmentFactory(LOOKUP), template="qwen2_5", max_completion_length=4)
    for part in (ready.model, ready.processing_class):
        part.save_pretrained("tiny")
    page = Path(__file__).parents[2].joinpath("docs/trainers.md").read_text()
    blocks = [each.partition("```")[0] for each in page.split("```py\n")[1:]]
    names = {"model": "tiny", "args": ready.args}
    exec("".join(blocks), names)
    assert len(names["held_out"]) == 4 and "factory" in names
