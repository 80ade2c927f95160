"""verl's classes take the exports as they are written. No test starts Ray."""

import json
from pathlib import Path

import pytest
from lookup_submit import LookupSubmitBenchmark
from omegaconf import OmegaConf
from sql_analyst import SqlAnalystBenchmark
from transformers import AutoTokenizer
from verl.experimental.agent_loop.agent_loop import AgentLoopOutput
from verl.utils.dataset.multiturn_sft_dataset import MultiTurnSFTDataset
from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn
from verl.utils.import_utils import load_extern_object

from evopolicygym.trajectory import Sample, export_trajectories, rollout, rollout_actions

# Like the templates of Qwen2.5 and Llama 3, it writes whatever it is given as JSON.
WITH_TOOLS = (
    "{% if tools %}{{ tools | tojson }}{% endif %}"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}"
    "{% for call in message.tool_calls or [] %}{{ call.function | tojson }}{% endfor %}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CALLS = [
    {"name": "list_tables", "arguments": {}},
    {"name": "query", "arguments": {"sql": "SELECT 1"}},
    {"name": "answer", "arguments": {"values": [1, "a"]}},
]


@pytest.fixture
def tokenizer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
    return AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


def lookups(tokenizer):
    benchmark = LookupSubmitBenchmark(random_value=True)
    for episode in benchmark.episodes("train", seed=0, count=3):
        context = []

        def act(seen, context=context):
            action = "lookup" if seen == "ready" else seen.replace("value=", "submit:")
            prompt, tokens = context + tokenizer.encode(seen), tokenizer.encode(action)
            context[:] = prompt + tokens
            chances = [-0.5] * len(tokens)
            return Sample(action, token_ids=tokens, logprobs=chances, prompt_token_ids=prompt)

        yield rollout(benchmark, episode, act, policy_version=0)


def export_calls(*names):
    benchmark = SqlAnalystBenchmark()
    [episode] = benchmark.episodes("train", seed=0, count=1)
    played = [rollout_actions(benchmark, episode, CALLS, policy_version=0)]
    for name in names:
        export_trajectories(played, name, everything=True)


def lines(name):
    return list(map(json.loads, Path(name).read_text().splitlines()))


def taught(tokenizer, item):
    return tokenizer.decode(item["input_ids"][item["loss_mask"].bool()])


def test_agent_loop_output(tokenizer):
    export_trajectories(lookups(tokenizer), "rows.verl.jsonl")
    for row in lines("rows.verl.jsonl"):
        output = AgentLoopOutput(**row, extra_fields={}).as_dict()
        sampled = output["responses"][output["response_mask"].bool()]
        assert tokenizer.decode(sampled).startswith("lookupsubmit:")
        assert output["rm_scores"].sum() == pytest.approx(1.1)


def test_rlhf_dataset(tokenizer):
    export_trajectories(lookups(tokenizer), "rows.verl.jsonl")
    config = OmegaConf.create({"cache_dir": "cache", "filter_overlong_prompts_workers": None})
    dataset = RLHFDataset("rows.verl.jsonl", tokenizer, config)
    batch = collate_fn([dataset[at] for at in range(len(dataset))])
    assert list(batch["raw_prompt"]) == [[{"role": "user", "content": "ready"}]] * 3


def test_sft_dataset_teaches_the_actions_alone(tokenizer):
    export_trajectories(played := list(lookups(tokenizer)), "rows.sft.parquet")
    dataset = MultiTurnSFTDataset("rows.sft.parquet", tokenizer, {})
    value = played[2].episode.scenario
    assert taught(tokenizer, dataset[2]) == f"lookup<|im_end|>\nsubmit:{value}<|im_end|>\n"


def test_sft_dataset_takes_tools(tokenizer):
    export_calls("rows.sft.parquet")
    tokenizer.chat_template = WITH_TOOLS
    item = MultiTurnSFTDataset("rows.sft.parquet", tokenizer, {"max_length": 4096})[0]
    calls = map(json.loads, taught(tokenizer, item).split("<|im_end|>\n")[:-1])
    assert [call | {"arguments": json.loads(call["arguments"])} for call in calls] == CALLS


def test_our_sft_dataset_gives_the_template_objects(tokenizer):
    export_calls("rows.sft.parquet", "rows.sft.jsonl")
    tokenizer.chat_template = WITH_TOOLS
    kind = load_extern_object("pkg://evopolicygym.trainers.verl", "SFTDataset")
    dataset = kind("rows.sft.parquet", tokenizer, {"max_length": 4096, "pad_mode": "no_padding"})
    [row] = lines("rows.sft.jsonl")
    expected = tokenizer.apply_chat_template(row["messages"], tools=row["tools"], tokenize=False)
    for _ in range(2):  # a second epoch
        assert tokenizer.decode(dataset[0]["input_ids"]) == expected
