// A turn under way, drawn as its events arrive.

import { h } from "./dom.js";
import { filesView } from "./files.js";
import { markdown } from "./markdown.js";
import { agentView, askedView, finishTool, reasoningView, toolView } from "./messages.js";

const REDRAW_MS = 50;

export class LiveTurn {
  ended = false;
  #body = agentView();
  #tools = new Map();
  #reasoning = null;
  #passage = null;

  constructor(opening) {
    this.opening = opening;
    this.view = h("div", {}, !opening.answers && askedView(opening), this.#body);
  }

  hear(name, data) {
    if (name !== "content_delta" && name !== "reasoning_delta") this.#reasoning = this.#passage = null;
    switch (name) {
      case "reasoning_delta":
        this.#reasoning ??= this.#add(reasoningView(""));
        return this.#reasoning.lastChild.append(data);
      case "content_delta":
        this.#passage ??= { view: this.#add(h("div")), text: "", pause: REDRAW_MS };
        return extend(this.#passage, data);
      case "tool_call":
        return this.#tools.set(data.id, this.#add(toolView(data)));
      case "tool_result":
        return this.#tools.has(data.id) && finishTool(this.#tools.get(data.id), data);
      case "posted":
        return this.#add(h("div", {}, markdown(data.content), filesView(data.files)));
    }
  }

  #add(view) {
    return this.#body.appendChild(view);
  }
}

/** The whole passage is parsed at each redraw, so a long one is redrawn less often. */
function extend(passage, text) {
  passage.text += text;
  passage.timer ??= setTimeout(() => {
    const began = performance.now();
    passage.view.replaceChildren(markdown(passage.text));
    passage.pause = Math.max(REDRAW_MS, 4 * (performance.now() - began));
    passage.timer = null;
  }, passage.pause);
}
