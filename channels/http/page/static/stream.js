// Follows a session's log, and connects again when the line drops. `EventSource` cannot send the token.

import { Failure, request, unreachable } from "./api.js";

const SILENCE_MS = 40_000; // the gateway says something every 15 s
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;

/** Calls `listener.heard(update)` and `.lost(failure)` until `signal` aborts. `address()` says where to go on from. */
export async function follow(address, listener, signal) {
  let pause = FIRST_RETRY_MS;
  while (!signal.aborted) {
    const silence = new AbortController();
    try {
      const options = { signal: AbortSignal.any([signal, silence.signal]) };
      const response = await request("GET", address(), options);
      pause = FIRST_RETRY_MS;
      for await (const update of frames(response, silence)) if (!signal.aborted) listener.heard(update);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (!signal.aborted) listener.lost(error);
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
    pause = Math.min(2 * pause, LAST_RETRY_MS);
  }
}

async function* frames(response, silence) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const watchdog = setTimeout(() => silence.abort(), SILENCE_MS);
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    clearTimeout(watchdog);
    if (done) unreachable();
    const blocks = (rest + value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) if (block.startsWith("data: ")) yield JSON.parse(block.slice(6));
  }
}
