"""As much of a tokenizer and of GRPOTrainer as the faces use. interop/trl has the real ones."""

from types import SimpleNamespace

END = 0


class Tokenizer:
    """A token is a byte, and a message ends with the byte 0."""

    def apply_chat_template(self, messages, *, tools, add_generation_prompt, tokenize):
        return "".join(f"{each['role']}>{each['content']}\0" for each in messages) + "assistant>"

    def encode(self, text, *, add_special_tokens):
        return list(text.encode())

    def decode(self, tokens, *, skip_special_tokens=False):
        return bytes(tokens).decode(errors="replace")


class Model:
    training = True
    config = SimpleNamespace(name_or_path="stand-in", max_position_embeddings=10**7)
    config.get_text_config = lambda: Model.config

    def train(self, mode=True):
        self.training = mode

    def eval(self):
        self.train(False)


class Trainer:
    """`reply` gets the text of each message so far."""

    use_vllm = is_deepspeed_enabled = is_fsdp_enabled = False
    eos_token_ids = (END,)

    def __init__(self, reply, max_completion_length=100):
        self.reply, self.max_completion_length = reply, max_completion_length
        self.model, self.processing_class, self.chat_template_kwargs = Model(), Tokenizer(), {}
        self.state = SimpleNamespace(global_step=0)
        self.args = SimpleNamespace(generation_batch_size=4)
        self.accelerator = SimpleNamespace(num_processes=1)
        self.batches = []

    def _generate_single_turn(self, prompt_ids, images, num_generations):
        self.batches.append(len(prompt_ids))
        replies = []
        for prompt in prompt_ids:
            *messages, _ = bytes(prompt).decode(errors="replace").split("\0")
            text = self.reply([each.partition(">")[2] for each in messages])
            replies.append([*text.encode(), END][: self.max_completion_length])
        return replies, [[-0.5] * len(each) for each in replies], None
