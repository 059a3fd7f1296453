// The list of chats. On a narrow screen it is a drawer.

import { get } from "./api.js";
import { $, h } from "./dom.js";

const MAX_SESSIONS = 100;
let drawn = "";

export const chatAddress = (id) => `#chat/${encodeURIComponent(id)}`;

export async function refreshSessions() {
  const listing = await get("sessions").catch(() => null); // the open view reports a gateway in trouble
  if (!listing) return;
  const latest = listing.sessions.sort((a, b) => b.last_active.localeCompare(a.last_active)).slice(0, MAX_SESSIONS);
  const rows = latest.map(({ id, title }) => [chatAddress(id), title || "New chat"]);
  if (drawn === JSON.stringify(rows)) return;
  drawn = JSON.stringify(rows);
  $("sessions").replaceChildren(...rows.map(([href, title]) => h("li", {}, h("a", { href, title }, title))));
  markCurrent();
}

export function markCurrent() {
  for (const link of $("sidebar").querySelectorAll("a")) link.ariaCurrent = link.hash === location.hash ? "page" : null;
}

export function setUpDrawer() {
  const show = (open) => {
    document.body.classList.toggle("drawer", open);
    $("menu").ariaExpanded = open;
    document.querySelector("main").inert = open;
    (open ? $("new-chat") : $("menu")).focus();
  };
  const close = () => void (document.body.classList.contains("drawer") && show(false));
  $("menu").onclick = () => show(true);
  $("shade").onclick = close;
  $("sidebar").onclick = ({ target }) => target.closest("a") && close();
  $("sidebar").onkeydown = ({ key }) => void (key === "Escape" && close());
  matchMedia("(max-width: 760px)").onchange = close;
}
