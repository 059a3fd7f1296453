// The list of chats. On a narrow screen it is a drawer.

import { get } from "./api.js";
import { $, h, randomId } from "./dom.js";
import { save, saved } from "./saved.js";

const PAGE_CHATS = 50;
const REFRESH_MS = 5000;
let [count, requests, shown, chats, drawn] = [PAGE_CHATS, 0, 0, [], ""];

export const chatAddress = (id) => `#chat/${encodeURIComponent(id)}`;

export const listedChats = () => chats;

/** A new chat keeps its id until something is said in it, so that its draft is found again. */
export function newChatId() {
  if (!sessionStorage.getItem("new chat")) sessionStorage.setItem("new chat", randomId());
  return sessionStorage.getItem("new chat");
}

export function forgetNewChat(id) {
  if (sessionStorage.getItem("new chat") === id) sessionStorage.removeItem("new chat");
}

export async function refreshSessions() {
  const request = ++requests;
  const listing = await get(`chats?count=${count}`).catch(() => null); // the open view reports a gateway in trouble
  if (!listing || request < shown) return;
  [shown, chats] = [request, listing.chats];
  const unread = unreadChats();
  const rows = chats.map(({ id, title }) => [chatAddress(id), title || "Untitled chat", unread.has(id)]);
  $("menu").classList.toggle("unread", unread.size > 0);
  if (drawn === JSON.stringify([rows, listing.more])) return;
  drawn = JSON.stringify([rows, listing.more]);
  const more = listing.more ? [h("button", { onclick: showOlder }, "Show older chats")] : [];
  $("sessions").replaceChildren(...[...rows.map(chatLink), ...more].map((row) => h("li", {}, row)));
  markCurrent();
}

/** One request for the list finds the news of every chat. */
export function keepSessionsFresh() {
  setInterval(() => document.hidden || refreshSessions(), REFRESH_MS);
}

function showOlder() {
  count += PAGE_CHATS;
  return refreshSessions();
}

function chatLink([href, title, isUnread]) {
  const mark = isUnread && h("i", { className: "unread", role: "img", ariaLabel: "Unread" });
  return h("a", { href, title }, h("span", {}, title), mark);
}

/** What was there before this browser's first visit counts as read. */
function unreadChats() {
  if (saved("read") === null) save("read", chats.reduce((latest, { newest_at }) => (newest_at > latest ? newest_at : latest), ""));
  const open = chats.find(({ id }) => chatAddress(id) === location.hash);
  if (open && !document.hidden) save(`read ${open.id}`, open.newest_at);
  const isUnread = (chat) => chat !== open && chat.newest_at > (saved(`read ${chat.id}`) ?? saved("read"));
  return new Set(chats.filter(isUnread).map(({ id }) => id));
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
