// How each kind of item looks.

import { callView, fold } from "./calls.js";
import { h, iconButton } from "./dom.js";
import { filesView, namedImages } from "./files.js";
import { isEditable } from "./log.js";
import { copyButton, markdown } from "./markdown.js";
import { questionView } from "./questions.js";

export const CAUSES = {
  cron: "Scheduled job",
  subagent: "Subagent report",
  heartbeat: "Heartbeat",
  command: "Command",
  webhook: "Webhook",
};
const VERDICTS = { thumb_up: "Good answer", thumb_down: "Bad answer" };
const CUT = "The chat was taken back to here. Commands that already ran were not undone.";

const VIEWS = {
  message: messageView,
  text: textView,
  call: callView,
  question: questionView,
  reasoning: ({ text }) => fold("reasoning", "Reasoning", h("div", { className: "plain" }, text)),
  notice: (item, actions) => h("div", { className: `notice ${item.status}` }, markdown(item.text), regenerateButton(item, actions)),
  command: ({ command, text }) => h("div", { className: "command" }, h("code", {}, command), markdown(text)),
  cut: () => h("p", { className: "cut" }, CUT),
};

/** `actions` are `answer(command)`, `edit(message)`, `regenerate(message)`, `rate(id, verdict)` and `verdictOn(id)`. */
export const itemView = (item, actions) => VIEWS[item.type](item, actions);

function messageView(item, { edit }) {
  const { text, files, cause, subagent_calls = [] } = item;
  if (cause in CAUSES)
    return fold("cause", CAUSES[cause], h("div", {}, h("div", { className: "plain" }, text), subagent_calls.map(callView)));
  const tools = [copyButton("Copy message", text), isEditable(item) && iconButton("pen", "Edit and resend", () => edit(item))];
  const bubble = text && text !== "[Image]" && h("div", { className: "plain bubble" }, text);
  return h("article", { className: "user", ariaLabel: "You" }, filesView(files), bubble, h("div", { className: "row tools" }, tools));
}

function textView(item, actions) {
  const { text, files, response_id } = item;
  const tools = response_id && [copyButton("Copy answer", text), ...verdictButtons(response_id, actions), regenerateButton(item, actions)];
  return h(
    "article",
    { className: "agent", ariaLabel: "Agent" },
    markdown(text),
    filesView(files?.length ? files : namedImages(text)),
    tools && h("div", { className: "row tools" }, tools),
  );
}

const regenerateButton = ({ answers }, { regenerate }) => answers && iconButton("again", "Regenerate", () => regenerate(answers));

function verdictButtons(responseId, { rate, verdictOn }) {
  const buttons = Object.entries(VERDICTS).map(([verdict, label]) => {
    const button = iconButton("thumb", label, async () => {
      await rate(responseId, verdict);
      for (const each of buttons) each.ariaPressed = each === button;
    });
    button.classList.add(verdict);
    button.ariaPressed = verdict === verdictOn(responseId);
    return button;
  });
  return buttons;
}
