// Charts of tokens or cost: by day, by model and by sender.

import { h } from "./dom.js";

const MAX_BARS = 8;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
const dollars = (cost) => `$${cost.toFixed(cost > 0 && cost < 1 ? 4 : 2)}`;
const dayName = (day) => new Date(`${day}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" });
let measure = "tokens";

export function usageView(usage) {
  const sum = (field) => usage.day.reduce((total, day) => total + day[field], 0);
  const whole = { calls: sum("calls"), unpriced_calls: sum("unpriced_calls"), cost: sum("cost") };
  const figures = {
    Tokens: compact(sum("tokens")),
    Cached: compact(sum("cached_tokens")),
    "Model calls": compact(whole.calls),
    Cost: costOf(whole),
  };
  const charts = h("div");
  const draw = () => {
    for (const button of switches) button.ariaPressed = button.value === measure;
    charts.replaceChildren(
      byDay(usage.day),
      h("div", { className: "pair" }, ranked("By model", usage.model), ranked("By sender", usage.sender)),
    );
  };
  const choose = ({ target }) => {
    measure = target.value;
    draw();
  };
  const switches = ["Tokens", "Cost"].map((label) =>
    h("button", { value: label.toLowerCase(), onclick: choose }, label),
  );
  draw();
  return h(
    "section",
    { className: "card" },
    h(
      "div",
      { className: "row" },
      h("h2", {}, `Usage, last ${usage.day.length} days`),
      h("div", { className: "switch" }, switches),
    ),
    h(
      "dl",
      {},
      Object.entries(figures).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
    ),
    charts,
  );
}

function costOf({ calls, unpriced_calls, cost }) {
  if (calls > 0 && unpriced_calls === calls) return "price unknown";
  return (unpriced_calls > 0 ? "over " : "") + dollars(cost);
}

const described = (total) => `${compact(total.tokens)} tokens · ${costOf(total)}`;
const peakOf = (totals) => Math.max(0, ...totals.map((total) => total[measure]));

function bar(total, peak) {
  const fill = h("i");
  fill.style.setProperty("--share", `${peak && (100 * total[measure]) / peak}%`);
  return fill;
}

function byDay(days) {
  const peak = peakOf(days);
  const columns = days.map((day) => {
    const title = `${dayName(day.name)}: ${described(day)}`;
    return h("div", { role: "img", title, ariaLabel: title }, bar(day, peak));
  });
  return h(
    "div",
    {},
    h(
      "div",
      { className: "row" },
      h("h3", {}, "By day"),
      h("small", {}, `Peak ${measure === "cost" ? dollars(peak) : compact(peak)}`),
    ),
    h("div", { className: "columns" }, columns),
    h(
      "div",
      { className: "row" },
      [days[0], days.at(-1)].map((day) => h("small", {}, dayName(day.name))),
    ),
  );
}

function ranked(heading, totals) {
  const peak = peakOf(totals);
  const rows = totals
    .toSorted((a, b) => b[measure] - a[measure])
    .slice(0, MAX_BARS)
    .map((total) =>
      h(
        "div",
        { className: "ranked" },
        h("div", { className: "row" }, h("span", {}, total.name), h("small", {}, described(total))),
        bar(total, peak),
      ),
    );
  return h(
    "div",
    {},
    h("h3", {}, heading),
    rows.length > 0 ? rows : h("p", { className: "muted" }, "No model calls yet."),
  );
}
