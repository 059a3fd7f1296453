// Searches the chats' titles and messages from the sidebar.

import { get } from "./api.js";
import { $, h } from "./dom.js";
import { chatAddress, listedChats } from "./sidebar.js";

const PAUSE_MS = 250;
const EXCERPT_CHARS = 120;

export function setUpSearch() {
  let timer;
  $("search").oninput = () => {
    const query = $("search").value.trim();
    clearTimeout(timer);
    if (query) timer = setTimeout(search, PAUSE_MS, query);
    else showResults(null);
  };
}

async function search(query) {
  const { results, notices } = await get(`search?query=${encodeURIComponent(query)}`).catch(({ message }) => ({
    results: [],
    notices: [message],
  }));
  if (query !== $("search").value.trim()) return;
  const titles = new Map(listedChats().map(({ id, title }) => [id, title]));
  const found = new Map([...titles].filter(([, title]) => title.toLowerCase().includes(query.toLowerCase())).map(([id]) => [id, null]));
  for (const passage of results) if (passage.session_id && !found.get(passage.session_id)) found.set(passage.session_id, passage);
  const rows = [...found].map(([id, passage]) => {
    const title = titles.get(id) || `Chat of ${new Date(passage.timestamp).toLocaleDateString()}`;
    return h("a", { href: chatAddress(id) }, h("span", {}, title), passage && h("small", {}, excerpt(passage.text, query)));
  });
  const notes = [...(rows.length > 0 ? [] : ["Nothing was found."]), ...notices];
  showResults([...rows, ...notes.map((note) => h("p", { className: "muted" }, note))]);
}

function showResults(rows) {
  $("found").replaceChildren(...(rows ?? []).map((row) => h("li", {}, row)));
  $("found").hidden = !rows;
  $("sessions").hidden = Boolean(rows);
}

function excerpt(text, query) {
  const start = Math.max(0, text.toLowerCase().indexOf(query.toLowerCase().split(/\s/)[0]) - EXCERPT_CHARS / 4);
  return (start ? "…" : "") + text.slice(start, start + EXCERPT_CHARS);
}
