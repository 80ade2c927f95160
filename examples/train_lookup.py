"""Train SmolLM2 with SFT and then GRPO. Usage: train_lookup.py FOLDER SEED. It resumes itself."""

import random
import sys
from pathlib import Path

from datasets import Dataset
from lookup_submit import LookupSubmitBenchmark
from peft import AutoPeftModelForCausalLM, LoraConfig
from transformers import set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from evopolicygym.trainers import Rollouts
from evopolicygym.trajectory import Sample, Store, export_trajectories, rollout

MODEL, PROMPT = "HuggingFaceTB/SmolLM2-135M-Instruct", "Act."
SFT_STEPS, GRPO_STEPS, BATCH, GROUP, HELD_OUT = 20, 10, 16, 8, 48
folder, seed = Path(sys.argv[1]), int(sys.argv[2])
benchmark, chance = LookupSubmitBenchmark(random_value=True), random.Random(seed)
common = {"seed": seed, "use_cpu": True, "bf16": True, "activation_checkpointing": False}
common |= {"save_steps": 1, "save_total_limit": 2, "report_to": "none", "disable_tqdm": True}


def sloppy(seen):
    """Guesses in half of its turns, and so solves one task in four."""
    careful = "lookup" if seen == "ready" else seen.replace("value=", "submit:")
    return Sample(careful if chance.random() < 0.5 else f"submit:{chance.randrange(10_000)}")


def shuffled(episode_reward, trainer_state, **columns):
    return random.Random(f"{seed}/{trainer_state.global_step}").sample(episode_reward, BATCH)


def train(trainer):
    steps = range(trainer.args.max_steps, 0, -1)
    states = [Path(trainer.args.output_dir, f"checkpoint-{n}/trainer_state.json") for n in steps]
    whole = [each for each in states if each.exists() and each.read_text().endswith("}\n")]
    if states[0] not in whole:  # that file is the last to be written
        trainer.train(resume_from_checkpoint=whole[0].parent if whole else None)
    return states[0].parent


def grpo(name, start, reward=Rollouts.reward):
    rollouts = Rollouts(benchmark, Store(folder / f"{name}.db", create=True), system_prompt=PROMPT)
    model = AutoPeftModelForCausalLM.from_pretrained(start, is_trainable=True, dtype="bfloat16")
    sizes = {"per_device_train_batch_size": BATCH, "num_generations": GROUP, **common}
    sizes |= {"max_steps": GRPO_STEPS, "max_completion_length": 10}
    args = GRPOConfig(folder / name, learning_rate=5e-4, **sizes)
    tasks = Dataset.from_list(rollouts.rows(seed=seed))
    return GRPOTrainer(model, reward, args, tasks, rollout_func=rollouts)


def report(name, checkpoint):
    trainer = grpo("held-out", checkpoint)
    rollouts = trainer.rollout_func
    played = rollouts.play(rollouts.rows("test", count=HELD_OUT, seed=seed), trainer)
    return f"seed {seed}, {name}: {sum(each.score for each in played):.0f} of {HELD_OUT} held out"


folder.mkdir(parents=True, exist_ok=True)
set_seed(seed)
episodes = benchmark.episodes("train", seed=seed, count=8 * SFT_STEPS)
shown = [rollout(benchmark, each, sloppy, policy_version=0, split="train") for each in episodes]
export_trajectories(shown, folder / "sloppy.sft.jsonl", everything=True)
rows = Dataset.from_json(str(folder / "sloppy.sft.jsonl"))
rows = rows.map(lambda row: {"messages": [{"role": "system", "content": PROMPT}, *row["messages"]]})
args = SFTConfig(folder / "sft", max_steps=SFT_STEPS, learning_rate=2e-3, **common)
args.assistant_only_loss, args.model_init_kwargs = True, {"dtype": "bfloat16"}
lora = LoraConfig(r=8, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM")
start = train(SFTTrainer(MODEL, args, train_dataset=rows, peft_config=lora))
before = report("after SFT", start)
after = report("after GRPO", train(grpo("grpo", start)))
control = report("after GRPO with shuffled rewards", train(grpo("control", start, shuffled)))
print(before, after, control, sep="\n")
