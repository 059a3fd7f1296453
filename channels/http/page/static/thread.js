// Keeps the elements of the open chat equal to its items, and the reader's place while they change.

import { $ } from "./dom.js";
import { itemView } from "./messages.js";

const NEAR_END_PX = 24;

export const scrollToEnd = () => void ($("scroller").scrollTop = $("scroller").scrollHeight);

const fromEnd = () => $("scroller").scrollHeight - $("scroller").scrollTop - $("scroller").clientHeight;

export class Thread {
  #drawn = new Map();

  constructor(actions) {
    this.actions = actions;
    $("history").replaceChildren();
  }

  /** Runs `change`, and follows the end of the chat only if the reader was there. */
  keepingPlace(change) {
    const wasAtEnd = fromEnd() < NEAR_END_PX;
    const anchor = $("history").lastElementChild && [...$("history").children].find((view) => topOf(view) >= 0);
    const top = anchor && topOf(anchor);
    change();
    if (wasAtEnd) scrollToEnd();
    else if (anchor?.isConnected) $("scroller").scrollTop += topOf(anchor) - top;
  }

  /** An unchanged item keeps its element, and with it the focus and the selection. */
  draw(items) {
    const drawn = new Map(items.map((item) => [item.id, this.#updated(this.#drawn.get(item.id), item)]));
    for (const [id, { view }] of this.#drawn) if (drawn.get(id)?.view !== view) view.remove();
    let next = $("history").firstChild;
    for (const { view } of drawn.values()) {
      if (view === next) next = next.nextSibling;
      else $("history").insertBefore(view, next);
    }
    this.#drawn = drawn;
  }

  #updated(before, { live = false, ...item }) {
    let view = before?.view;
    if (item.type === "reasoning" && view) {
      if (before.item.text !== item.text) view.lastChild.textContent = item.text;
    } else if (!before || !isSame(before.item, item)) {
      view = itemView(item, this.actions);
      if (before?.view.open) view.open = true;
    }
    view.classList.toggle("live", live);
    return { item, view };
  }
}

const topOf = (view) => view.getBoundingClientRect().top - $("scroller").getBoundingClientRect().top;

const isSame = (a, b) =>
  Object.keys({ ...a, ...b }).every((key) => a[key] === b[key] || JSON.stringify(a[key]) === JSON.stringify(b[key]));

// An image takes its room only when it has loaded.
$("history").addEventListener("load", ({ target }) => fromEnd() < NEAR_END_PX + target.height && scrollToEnd(), true);
