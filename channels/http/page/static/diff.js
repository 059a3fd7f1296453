// Shows an edit as removed and added lines.

import { h } from "./dom.js";

const MAX_COMPARISONS = 1_000_000;
const LINES = { " ": "div", "-": "del", "+": "ins" };

/** `before` is null for a file that is written whole. */
export function diffView(before, after) {
  const lines = (text) => (text ? text.replace(/\n$/, "").split("\n") : []);
  const rows = compared(lines(before), lines(after)).map(([sign, line]) => h(LINES[sign], {}, `${sign} ${line}`));
  const view = h("div", { className: "diff" });
  for (const row of rows) view.append(row);
  return view;
}

/** Keeps the longest run of common lines. Texts that are too long to compare are shown as replaced. */
function compared(old, now) {
  if (old.length * now.length > MAX_COMPARISONS) return [...old.map((l) => ["-", l]), ...now.map((l) => ["+", l])];
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--)
    for (let j = now.length - 1; j >= 0; j--)
      common[i][j] = old[i] === now[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  const rows = [];
  for (let i = 0, j = 0; i < old.length || j < now.length; ) {
    if (old[i] === now[j]) rows.push([" ", old[i++]]), j++;
    else if (i < old.length && (j === now.length || common[i + 1][j] >= common[i][j + 1])) rows.push(["-", old[i++]]);
    else rows.push(["+", now[j++]]);
  }
  return rows;
}
