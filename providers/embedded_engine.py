"""Downloads, loads and runs a Hugging Face model. Everything here blocks."""

import atexit
import logging
import sys
import threading
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from ..core.errors import MissingExtra, ModelError, ModelRequestTooLong
from ..core.text import clip
from .embedded_prompt import Prompt
from .embedded_reply import CALL_OPEN

MAX_REPLY_TOKENS = 768
READ_STEP_TOKENS = 64
"""The prompt is read in steps, because a stop is only noticed between them."""
ZERO_WIDTH_SPACE = "\u200b"


class Engine:
    """A loaded model, for one generation at a time."""

    def __init__(self, model_name: str) -> None:
        try:
            self._torch: Any = import_module("torch")
            self._transformers: Any = import_module("transformers")
        except ImportError as error:
            raise MissingExtra("The embedded model", "local") from error
        print(
            f"Using the embedded model {model_name}. It is small and slow; `vikingbot init` sets up a better one.",
            file=sys.stderr,
        )
        self._tokenizer, self._model = _load(self._transformers, model_name)
        self._cache: Any = None
        self._cached: list[int] = []
        self._computing = threading.Lock()
        # Python aborts if it exits while another thread is inside torch.
        atexit.register(self._computing.acquire)

    def encode(self, prompt: Prompt) -> list[int]:
        lines = [{**line, "content": self._as_plain_text(line["content"])} for line in prompt.lines]
        tokens = self._tokenizer.apply_chat_template(lines, add_generation_prompt=True, return_dict=False)
        room = self._model.config.max_position_embeddings - MAX_REPLY_TOKENS
        if len(tokens) > room:
            raise ModelRequestTooLong(f"The request has {len(tokens):,} tokens; the embedded model takes {room:,}.")
        return tokens

    def generate(self, prompt: list[int], may_call: bool, stopped: threading.Event) -> Iterator[str]:
        """Yield the text of each token, which is empty while a character is incomplete."""
        unread = self._reuse_cache(prompt)
        banned = [] if may_call else self._tokenizer.encode(CALL_OPEN, add_special_tokens=False)[:1]
        undecoded: list[int] = []
        written = 0
        while written < MAX_REPLY_TOKENS and not stopped.is_set():
            token = self._predict(unread[:READ_STEP_TOKENS], [] if written else banned)
            if unread := unread[READ_STEP_TOKENS:]:
                continue
            if token == self._tokenizer.eos_token_id:
                return
            unread = [token]
            written += 1
            undecoded.append(token)
            text = self._tokenizer.decode(undecoded, skip_special_tokens=True)
            if text.endswith("\N{REPLACEMENT CHARACTER}"):
                yield ""
            else:
                undecoded.clear()
                yield text

    def _as_plain_text(self, text: str) -> str:
        """Keep a message from ending itself and speaking in another role."""
        for marker in self._tokenizer.all_special_tokens:
            text = text.replace(marker, marker[0] + ZERO_WIDTH_SPACE + marker[1:])
        return text

    def _reuse_cache(self, prompt: list[int]) -> list[int]:
        """Keep what the last call read of this prompt, which on a CPU is most of the work, and return the rest."""
        shared = 0
        while shared < min(len(self._cached), len(prompt) - 1) and self._cached[shared] == prompt[shared]:
            shared += 1
        if not shared:
            self._cache = self._transformers.DynamicCache(config=self._model.config)
        elif surplus := len(self._cached) - shared:
            self._cache.crop(-surplus)
        self._cached = prompt[:shared]
        return prompt[shared:]

    def _predict(self, tokens: list[int], banned: list[int]) -> int:
        cached, self._cached = self._cached, []  # A step that fails leaves the cache half written.
        with self._computing, self._torch.inference_mode():
            output = self._model(self._torch.tensor([tokens]), cache=self._cache, logits_to_keep=1)
            scores = output.logits[0, -1]
            scores[banned] = float("-inf")
            self._cached = cached + tokens
            return int(scores.argmax())


def _load(transformers: Any, model_name: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return _from_pretrained(transformers, model_name, download=False)
    except (OSError, ValueError):
        pass  # Not on disk yet, or only in part.
    try:
        return _from_pretrained(transformers, model_name, download=True)
    except Exception as error:  # The hub, its HTTP client and the file readers share no base class.
        cause = clip(str(error).strip().partition("\n")[0] or type(error).__name__, 200)
        raise ModelError(f"Could not download or load the embedded model {model_name}: {cause}") from error


def _from_pretrained(transformers: Any, model_name: str, *, download: bool) -> tuple[Any, Any]:
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(model_name, local_files_only=not download)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_name, local_files_only=not download)
    if download:  # Only the weights are worth a bar.
        import_module("huggingface_hub.utils").enable_progress_bars()
    model = transformers.AutoModelForCausalLM.from_pretrained(
        model_name, config=config, dtype="bfloat16", use_safetensors=True, local_files_only=not download
    )
    return tokenizer, model
