// The card that asks for an approval or an answer, and then records what became of it.

import { argumentsView, parsed } from "./calls.js";
import { h } from "./dom.js";
import { markdown } from "./markdown.js";

const CALL = /^May I run `(.+)` with this\?\n\n(`{3,})json\n([^]*)\n\2\n\nAnswer \/approve[^\n]*$/;
const SETTLE_MS = 700;
let answeredAt = -SETTLE_MS;

export function questionView(item, { answer }) {
  const { text, code, choices, waiting } = item;
  const [, name, , json] = (!choices && text.match(CALL)) || [];
  const given = name && parsed(json);
  const listed = `\n\n${(choices ?? []).map((choice, i) => `${i + 1}. ${choice}`).join("\n")}`;
  const asked = given
    ? [h("p", {}, "May I run ", h("code", {}, name), " with this?"), argumentsView(name, given)]
    : markdown(waiting && text.endsWith(listed) ? text.slice(0, -listed.length) : text);
  const options = choices?.map((choice, i) => [choice, `/answer ${code} #${i + 1}`]) ?? [
    ["Approve", `/approve ${code}`, "primary"],
    ["Deny", `/deny ${code}`],
  ];
  return h(
    "article",
    { className: `approval ${waiting ? "waiting" : ""}`, ariaLabel: choices ? "Question" : "Approval" },
    asked,
    waiting ? buttonsView(options, answer) : h("p", { className: "outcome" }, outcomeOf(item)),
  );
}

/** The next card appears where this one was, so the second half of a double click must not answer it. */
function buttonsView(options, answer) {
  const disable = (disabled) => buttons.forEach((button) => (button.disabled = disabled));
  const buttons = options.map(([label, command, className = ""]) => {
    const onclick = async ({ detail }) => {
      if (detail > 1) return;
      answeredAt = performance.now();
      disable(true);
      await answer(command).finally(() => setTimeout(disable, SETTLE_MS, false));
    };
    return h("button", { className, onclick }, label);
  });
  const wait = answeredAt + SETTLE_MS - performance.now();
  if (wait > 0) {
    disable(true);
    setTimeout(disable, wait, false);
  }
  return h("div", { className: "row" }, buttons);
}

function outcomeOf({ outcome, reply, choices }) {
  switch (outcome) {
    case "approved":
      return choices ? `Answered: ${choices[reply.match(/^#(\d+)$/)?.[1] - 1] ?? reply}` : "Approved";
    case "denied":
      return `${choices ? "Not answered" : "Denied"}${reply && `: ${reply}`}`;
    case "expired":
      return "Expired: nobody answered in time.";
    case "withdrawn":
      return "Withdrawn: the turn ended before an answer came.";
    default:
      return "No longer waiting."; // a chat from before decisions were recorded
  }
}
