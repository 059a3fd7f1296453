"""The program that the child process runs. It imports nothing of ours, so that it starts quickly.

It reads its settings as one line of JSON, prints its address, and serves until its standard input closes.
The system closes that pipe however the parent ends, even by SIGKILL.
"""

import json
import os
import sys
from importlib import import_module

ERRORS_ONLY = 1
READ_STEP_TOKENS = 256
"""The server notices a stopped turn only between steps."""
PROMPT_CACHE_MIB = 512
"""Keeps the chat's prompt at hand while a summary or a subagent uses the model."""


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    llama = import_module("xllamacpp")
    params = llama.CommonParams()
    params.model.path = settings["model"]
    params.chat_template = settings["template"]
    params.n_ctx = settings["window"]
    params.slot_save_path = settings["prompts"] + os.sep
    params.api_keys = [settings["key"]]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.n_parallel = 1
    params.n_batch = params.n_ubatch = READ_STEP_TOKENS
    params.cache_ram_mib = PROMPT_CACHE_MIB
    params.ui = False
    params.verbosity = ERRORS_ONLY
    server = llama.Server(params)
    try:
        print(server.listening_address, flush=True)
        sys.stdin.read()
    finally:
        os._exit(0)  # An orderly exit would wait for the reply that is being written.


if __name__ == "__main__":
    main()
