// The overview's tables. `button` makes a button that sends one request and then refreshes the page.

import { h } from "./dom.js";
import { usageView } from "./usage.js";

const TONES = { connected: "good", ok: "good", "served over HTTP": "good", failed: "bad", error: "bad" };

const when = (seconds) =>
  seconds ? new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) : "–";
const state = (name, detail) => [
  h("span", { className: `badge ${TONES[name] ?? ""}` }, name),
  detail && h("small", {}, detail),
];

// The id of a chat over HTTP begins with its caller's scope, which tells a reader nothing.
const chat = (each) => `${each.channel} ${each.chat}`.replace(/^cli [0-9a-f]{24}:/, "web ");
const withKind = (each) => [h("span", { className: "plain" }, each.text), h("small", {}, each.kind)];

export const cards = (overview, button) => [
  usageView(overview.usage),
  table("Channels", "No chat channel is configured.", overview.channels, {
    Channel: (each) => each.type,
    Account: (each) => each.id,
    State: (each) => state(each.state, each.detail),
    Since: (each) => when(each.since),
  }),
  table("Pairing requests", "Nobody is waiting.", overview.pairings, {
    Sender: (each) => [each.name, h("small", {}, `${each.channel} ${each.sender}`)],
    Code: (each) => each.code,
    Since: (each) => when(each.since),
    Action: (each) => button("Approve", each.sender, `pairings/${each.code}/approve`, { className: "primary" }),
  }),
  table("Waiting approvals", "No turn waits for an answer.", overview.approvals, {
    Chat: chat,
    Asks: withKind,
    Expires: (each) => when(each.expires),
  }),
  table("Held reminders", "No reminder waits behind an approval.", overview.held_reminders, {
    Chat: chat,
    Reminder: (each) => each.text,
    Due: (each) => when(each.since),
  }),
  table("Background work", "Nothing runs in the background.", overview.background, {
    Chat: chat,
    Work: withKind,
    Since: (each) => when(each.since),
  }),
  table(
    "Jobs",
    "Nothing is scheduled.",
    overview.jobs,
    {
      Name: (each) => [each.name, h("small", {}, `${each.channel} · ${each.id}`)],
      Schedule: (each) => [each.schedule, h("small", {}, each.enabled ? `Next: ${when(each.next_run)}` : "Paused")],
      "Last run": (each) => [
        ...(each.last_status ? state(each.last_status, each.last_error) : []),
        h("small", {}, when(each.last_run)),
      ],
      Actions: (each) => jobButtons(each, button),
    },
    overview.job_problems,
  ),
  table("Replies being retried", "No reply is being retried.", overview.retried_deliveries, {
    Chat: chat,
    Reply: (each) => each.text,
    Attempts: (each) => String(each.attempts),
    Queued: (each) => when(each.at),
  }),
  table("Failed deliveries", "No delivery has failed.", overview.failed_deliveries, {
    Chat: (each) => [chat(each), h("small", {}, when(each.at))],
    Reply: (each) => each.text,
    Reason: (each) => each.reason,
    Action: (each) => button("Retry", `the reply to ${chat(each)}`, `deliveries/${each.id}/retry`),
  }),
];

function jobButtons({ id, name, enabled }, button) {
  const path = `jobs/${encodeURIComponent(id)}`;
  return h(
    "div",
    { className: "actions" },
    enabled ? button("Pause", name, `${path}/pause`) : button("Resume", name, `${path}/resume`),
    button("Run", name, `${path}/run`),
    button("Delete", name, path, { method: "DELETE", question: `Delete the job “${name}”?` }),
  );
}

function table(heading, ifEmpty, rows, columns, problems = []) {
  const cell =
    (row) =>
    ([name, show]) => {
      const element = h("td", {}, h("div", {}, show(row)));
      element.dataset.label = name; // a narrow screen stacks the cells, each with its label
      return element;
    };
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      Object.keys(columns).map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  const body = h(
    "tbody",
    {},
    rows.map((row) => h("tr", {}, Object.entries(columns).map(cell(row)))),
  );
  return h(
    "section",
    { className: "card", ariaLabel: heading },
    h("h2", {}, heading),
    rows.length > 0 ? h("table", {}, head, body) : h("p", { className: "muted" }, ifEmpty),
    problems.map((problem) => h("p", { className: "notice failed" }, problem)),
  );
}
