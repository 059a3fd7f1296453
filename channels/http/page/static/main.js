// Shows the view that the address names: `#chat/<session id>`, `#memory` or `#overview`.

import { Failure, request, sessionPath } from "./api.js";
import { Chat } from "./chat.js";
import { setUpComposer } from "./composer.js";
import { $, complain, randomId } from "./dom.js";
import { Memory } from "./memory.js";
import { Overview } from "./overview.js";
import { chatAddress, markCurrent, refreshSessions, setUpDrawer } from "./sidebar.js";

const PAGES = { "#memory": Memory, "#overview": Overview };
let view = null;

function route() {
  const Page = PAGES[location.hash];
  if (!Page && !sessionInAddress()) history.replaceState(null, "", chatAddress(randomId()));
  view?.disconnect();
  complain();
  $("chat").hidden = Boolean(Page);
  if (Page) $("delete").hidden = true;
  for (const address in PAGES) $(address.slice(1)).hidden = address !== location.hash;
  view = Page ? new Page() : new Chat(sessionInAddress());
  view.connect();
  markCurrent();
  refreshSessions();
  if (!Page && !matchMedia("(pointer: coarse)").matches) $("message").focus();
}

function sessionInAddress() {
  try {
    return decodeURIComponent(location.hash.match(/^#chat\/(.+)/)?.[1] ?? "");
  } catch {
    return ""; // a broken escape
  }
}

$("delete").onclick = async () => {
  if (!confirm("Delete this chat and its history?")) return;
  await request("DELETE", sessionPath(view.id));
  location.hash = "";
};
$("problem").lastChild.onclick = () => complain();
// Whatever a click or a key began, its failure is shown here.
addEventListener("unhandledrejection", (event) => {
  complain(event.reason.message);
  if (event.reason instanceof Failure) event.preventDefault();
});
addEventListener("hashchange", route);
// A browser opens six connections to a host at most, so a hidden tab gives up its own.
document.addEventListener("visibilitychange", () => (document.hidden ? view.disconnect() : view.connect()));
setUpComposer({ send: (text, pictures) => view.send(text, pictures), stop: () => view.stop() });
setUpDrawer();
route();
