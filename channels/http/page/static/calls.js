// How a tool call looks: its arguments, its result, and the plan that `todo` sets.

import { diffView } from "./diff.js";
import { h } from "./dom.js";
import { copyButton } from "./markdown.js";

const GIST_CHARS = 200;
const STEP_STATES = { x: "done", ">": "current", " ": "open" };

export const fold = (kind, summary, ...body) =>
  h("details", { className: `fold ${kind}` }, h("summary", {}, summary), ...body);

export function callView(call) {
  const { name, result, failed, state = "result" in call ? "" : "no result", subagent_calls = [] } = call;
  const given = parsed(call.arguments);
  const gist = given ? Object.values(given).slice(0, 1).flat().map(asText).join(", ") : call.arguments;
  const badge = failed ? "failed" : state !== "running" && state;
  const summary = [
    h("b", {}, name),
    h("span", { className: "gist" }, gist.slice(0, GIST_CHARS)),
    badge && h("span", { className: `badge ${failed ? "bad" : ""}` }, badge),
  ];
  const output = h("div", { className: "result" }, h("pre", {}, result || "No output"), result && copyButton("Copy result", result));
  const body = [
    given ? argumentsView(name, given) : h("pre", {}, call.arguments),
    ...subagent_calls.map(callView),
    "result" in call && (planView(call) || output),
  ];
  return fold(`tool ${state === "running" ? state : ""}`, summary, h("div", {}, body));
}

/** Shows every argument. Those that make up an edit are shown as a diff. */
export function argumentsView(name, given) {
  const rest = { ...given };
  const diffs = [];
  const isEdit = (edit) => typeof edit?.old_text === "string" && typeof edit.new_text === "string";
  const addEdit = ({ old_text, new_text }) => diffs.push(diffView(visible(old_text), visible(new_text)));
  if (name === "edit_file" && isEdit(given)) {
    addEdit(given);
    delete rest.old_text;
    delete rest.new_text;
  }
  if (name === "edit_file" && Array.isArray(given.edits) && given.edits.every(isEdit)) {
    for (const edit of given.edits) {
      if (edit.replace_all) diffs.push(h("p", { className: "muted" }, "Everywhere in the file:"));
      addEdit(edit);
    }
    delete rest.edits;
  }
  if (name === "write_file" && typeof given.content === "string") {
    diffs.push(h("p", { className: "muted" }, "The whole file becomes:"), diffView(null, visible(given.content)));
    delete rest.content;
  }
  const rows = Object.entries(rest).flatMap(([key, value]) => [h("dt", {}, visible(key)), h("dd", {}, visible(asText(value)))]);
  return h("div", { className: "arguments" }, rows.length > 0 && h("dl", {}, rows), diffs);
}

/** The steps of a `todo` call that has set a plan. */
export const stepsOf = ({ name, result = "", failed }) =>
  name === "todo" && !failed
    ? Array.from(result.matchAll(/^- \[([ x>])\] (.*)$/gm), ([, mark, text]) => ({ state: STEP_STATES[mark], text }))
    : [];

export function planView(call) {
  const step = ({ state, text }) => h("li", { className: state }, h("span", { className: "unseen" }, `${state}: `), text);
  const steps = stepsOf(call);
  return steps.length > 0 && h("ul", { className: "steps" }, steps.map(step));
}

export function parsed(json) {
  try {
    const value = JSON.parse(json);
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

// An invisible or direction-changing character could make a call look like another.
const visible = (text) =>
  text.replace(/(?![\n\t ])[\p{C}\p{Z}]/gu, (char) => `\\u${char.codePointAt(0).toString(16).padStart(4, "0")}`);
