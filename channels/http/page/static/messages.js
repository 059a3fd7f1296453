// How each kind of message looks.

import { h, iconButton } from "./dom.js";
import { filesView, namedImages } from "./files.js";
import { copyButton, markdown } from "./markdown.js";

const CAUSES = { cron: "Scheduled job", subagent: "Subagent report", heartbeat: "Heartbeat", command: "Command" };
const VERDICTS = { thumb_up: "Good answer", thumb_down: "Bad answer" };

export const fold = (kind, summary, ...body) =>
  h("details", { className: `fold ${kind}` }, h("summary", {}, summary), ...body);

export const reasoningView = (text) => fold("reasoning", "Reasoning", h("div", { className: "plain" }, text));

export function toolView(call) {
  const summary = [h("b", {}, call.name), h("span", { className: "gist" }, call.arguments)];
  const view = fold("tool running", summary, h("pre", {}, call.arguments));
  return "result" in call ? finishTool(view, call) : view;
}

export function finishTool(view, { result, failed }) {
  view.classList.remove("running");
  if (failed) view.firstChild.append(h("span", { className: "badge bad" }, "failed"));
  view.append(h("pre", {}, result || "No output"));
  return view;
}

export function askedView({ content, files, cause }) {
  if (cause in CAUSES) return fold("cause", CAUSES[cause], h("div", { className: "plain" }, content));
  const text = content && content !== "[Image]" && h("div", { className: "plain bubble" }, content);
  return h("article", { className: "user", ariaLabel: "You" }, filesView(files), text);
}

export const agentView = (...parts) => h("article", { className: "agent", ariaLabel: "Agent" }, ...parts);

export const noticeView = (status, text) => h("div", { className: `notice ${status}` }, markdown(text));

/** A stored message. `actions` are `rate(responseId, verdict)` and `answer(verb, code)`. */
export function messageView(message, actions) {
  if (message.failure) {
    return h("div", {}, messageView({ ...message, failure: null }, actions), noticeView("failed", message.failure));
  }
  const tools = (message.tool_calls ?? []).map(toolView);
  // A turn with no answer keeps its calls on the message that began it.
  if (message.role === "user") return h("div", {}, askedView(message), tools.length > 0 && agentView(tools));
  if (message.approval) return approvalView(message, actions);
  return agentView(
    tools,
    message.reasoning && reasoningView(message.reasoning),
    markdown(message.content),
    filesView(message.files ?? namedImages(message.content)),
    message.response_id && feedbackView(message, actions),
  );
}

function approvalView({ content, approval, choices, waiting }, { answer }) {
  const button = (label, className, ...command) => h("button", { className, onclick: () => answer(...command) }, label);
  const buttons = choices
    ? choices.map((choice, index) => button(choice, "", "answer", approval, `#${index + 1}`))
    : [button("Approve", "primary", "approve", approval), button("Deny", "", "deny", approval)];
  return h(
    "article",
    { className: `approval ${waiting ? "waiting" : ""}`, ariaLabel: choices ? "Question" : "Approval" },
    markdown(content.replace(/\n\nAnswer \/approve.*$/, "")),
    waiting ? h("div", { className: "row" }, buttons) : h("p", { className: "muted" }, "No longer waiting."),
  );
}

function feedbackView({ content, response_id, feedback }, { rate }) {
  const buttons = Object.entries(VERDICTS).map(([verdict, label]) => {
    const button = iconButton("thumb", label, async () => {
      await rate(response_id, verdict);
      for (const each of buttons) each.ariaPressed = each === button;
    });
    button.classList.add(verdict);
    button.ariaPressed = verdict === feedback;
    return button;
  });
  return h("div", { className: "row feedback" }, copyButton("Copy answer", content), buttons);
}
