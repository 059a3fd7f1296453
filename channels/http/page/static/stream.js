// Follows a session's events, and connects again when the line drops. `EventSource` cannot send the token.

import { Failure, request, sessionPath, unreachable } from "./api.js";

const SILENCE_MS = 40_000; // the gateway says something every 15 s
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;

/** Calls `listener.connected()`, then `.heard(name, data)` for each event, and `.lost(failure)`, until `signal` aborts. */
export async function follow(sessionId, listener, signal) {
  let pause = FIRST_RETRY_MS;
  while (!signal.aborted) {
    const silence = new AbortController();
    try {
      const options = { signal: AbortSignal.any([signal, silence.signal]) };
      const response = await request("GET", `${sessionPath(sessionId)}/events`, options);
      pause = FIRST_RETRY_MS;
      listener.connected();
      for await (const { event, data } of frames(response, silence)) listener.heard(event, data);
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
