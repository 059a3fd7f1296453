"""Runs a small ONNX sentence model in this process. It is loaded, and downloaded if need be, at its first use."""

import asyncio
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.errors import MemoryUnavailable

MODEL_FILE = "onnx/model_quantized.onnx"
TOKENIZER_FILE = "tokenizer.json"
TOKENS = 256


class LocalEmbedder:
    def __init__(self, model: str) -> None:
        """`model` is a repository on the Hugging Face hub, or a folder that has the same two files."""
        self.name, self._model = f"local/{model}", model
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        return await asyncio.to_thread(lambda: [*map(self._embed, texts)])

    def _embed(self, text: str) -> list[float]:
        """Texts go through one at a time: padding costs more than it saves, and would change a quantised result."""
        import numpy as np

        with self._lock:
            tokenizer, session = self._loaded = self._loaded or self._load()
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[0]
        return states[0].mean(axis=0).tolist()

    def _load(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The other cores are left to the turns.
        try:
            tokenizer = Tokenizer.from_file(self._file(TOKENIZER_FILE))
            session = onnxruntime.InferenceSession(self._file(MODEL_FILE), options, ["CPUExecutionProvider"])
        except Exception as error:  # The hub, the tokenizer and the runtime share no narrower class.
            reason = str(error).partition("\n")[0]
            raise MemoryUnavailable(f"The embedding model {self._model} cannot be loaded: {reason}") from error
        tokenizer.enable_truncation(TOKENS)
        tokenizer.no_padding()
        return tokenizer, session

    def _file(self, name: str) -> str:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if (folder := Path(self._model).expanduser()).is_dir():
            return str(folder / name)
        # A cached file is never updated, since its vectors must stay comparable with the stored ones.
        cached = try_to_load_from_cache(self._model, name)
        return cached if isinstance(cached, str) else hf_hub_download(self._model, name)
