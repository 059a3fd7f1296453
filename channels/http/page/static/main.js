// Shows the view that the address names: `#chat/<session id>`, `#memory` or `#overview`.

import { Failure } from "./api.js";
import { Chat } from "./chat.js";
import { setUpComposer } from "./composer.js";
import { $, complain } from "./dom.js";
import { Memory } from "./memory.js";
import { Overview } from "./overview.js";
import { setUpSearch } from "./search.js";
import { chatAddress, keepSessionsFresh, markCurrent, newChatId, refreshSessions, setUpDrawer } from "./sidebar.js";

const PAGES = { "#memory": Memory, "#overview": Overview };
let view = null;

function route() {
  const Page = PAGES[location.hash];
  if (!Page && !sessionInAddress()) history.replaceState(null, "", chatAddress(newChatId()));
  view?.disconnect();
  complain();
  $("chat").hidden = Boolean(Page);
  if (Page) $("chat-actions").hidden = true;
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

$("problem").lastChild.onclick = () => complain();
// Whatever a click or a key began, its failure is shown here.
addEventListener("unhandledrejection", (event) => {
  complain(event.reason.message);
  if (event.reason instanceof Failure) event.preventDefault();
});
addEventListener("hashchange", route);
// A browser opens six connections to a host at most, so a hidden tab gives up its own.
document.addEventListener("visibilitychange", () => (document.hidden ? view.disconnect() : view.connect()));
setUpComposer(() => view);
setUpSearch();
keepSessionsFresh();
setUpDrawer();
route();
