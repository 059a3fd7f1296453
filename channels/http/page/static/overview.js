// The operator's page. It refreshes itself while it is open.

import { get, post } from "./api.js";
import { $, h, setTitle } from "./dom.js";
import { usageView } from "./usage.js";

const REFRESH_MS = 5000;
const TONES = { connected: "good", ok: "good", "served over HTTP": "good", failed: "bad", error: "bad" };

const when = (seconds) =>
  seconds ? new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) : "–";
const state = (name, detail) => [
  h("span", { className: `badge ${TONES[name] ?? ""}` }, name),
  detail && h("small", {}, detail),
];

export class Overview {
  #timer = null;
  #drawn = "";

  constructor() {
    setTitle("Overview");
    $("overview").replaceChildren();
  }

  connect() {
    this.disconnect();
    this.#timer = setInterval(() => this.#refresh(), REFRESH_MS);
    this.#refresh();
  }

  disconnect() {
    clearInterval(this.#timer);
    this.#timer = null;
    $("connection").hidden = true;
  }

  async #refresh() {
    const overview = await get("overview").catch((error) => error);
    if (!this.#timer) return;
    $("connection").hidden = !(overview instanceof Error);
    if (overview instanceof Error) {
      $("connection").textContent = overview.status ? overview.message : "Connection lost. Reconnecting…";
    } else if (this.#drawn !== JSON.stringify(overview)) {
      this.#drawn = JSON.stringify(overview);
      this.#draw(overview);
    }
  }

  #draw({ usage, channels, pairings, jobs, job_problems, failed_deliveries }) {
    const approve = ({ code, sender }) => {
      const onclick = () => post(`pairings/${code}/approve`).finally(() => this.#refresh());
      return h("button", { className: "primary", ariaLabel: `Approve ${sender}`, onclick }, "Approve");
    };
    const cards = [
      usageView(usage),
      table("Channels", "No chat channel is configured.", channels, {
        Channel: (each) => each.type,
        Account: (each) => each.id,
        State: (each) => state(each.state, each.detail),
        Since: (each) => when(each.since),
      }),
      table("Pairing requests", "Nobody is waiting.", pairings, {
        Sender: (each) => [each.name, h("small", {}, `${each.channel} ${each.sender}`)],
        Code: (each) => each.code,
        Since: (each) => when(each.since),
        Action: approve,
      }),
      table(
        "Jobs",
        "Nothing is scheduled.",
        jobs,
        {
          Name: (each) => [each.name, h("small", {}, `${each.channel} · ${each.id}`)],
          Schedule: (each) => each.schedule,
          "Next run": (each) => (each.enabled ? when(each.next_run) : "disabled"),
          "Last run": (each) => (each.last_status ? state(each.last_status, each.last_error) : "–"),
        },
        job_problems,
      ),
      table("Failed deliveries", "No delivery has failed.", failed_deliveries, {
        Chat: (each) => `${each.channel} ${each.chat}`,
        Reply: (each) => each.text,
        Reason: (each) => each.reason,
        Queued: (each) => when(each.at),
      }),
    ];
    $("overview").replaceChildren(...cards);
  }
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
