// Buttons that act once, and only on the row that the person saw under the pointer.

import { h } from "./dom.js";

const SETTLE_MS = 700;
const running = new Set();

const buttonsIn = (view) => [...view.querySelectorAll("button[data-action]")];
const named = (key) => buttonsIn(document).filter((button) => button.dataset.action === key);
const pause = () => new Promise((resolve) => setTimeout(resolve, SETTLE_MS));

/** `key` names the action and its row, and stays the same from one drawing to the next. */
export function actionButton(key, text, properties, act) {
  const button = h("button", { type: "button", ...properties }, text);
  button.dataset.action = key;
  button.settlesAt = 0;
  button.onclick = ({ detail }) => (detail > 1 || button.ariaDisabled ? undefined : button.press());
  // A key in the row's own field cannot have been meant for another row, so it calls this without waiting.
  button.press = async () => {
    if (running.has(key)) return;
    running.add(key);
    update(button);
    try {
      await act();
    } finally {
      await pause(); // two taps or two key presses do not count as a double click
      running.delete(key);
      named(key).forEach(update);
    }
  };
  return button;
}

/** Replaces what a view shows. A button that is new in its place waits until the person can have noticed it. */
export function redraw(view, children) {
  const before = new Map(buttonsIn(view).map((button) => [placeOf(button), button.settlesAt]));
  const [focused, wasEmpty] = [document.activeElement.dataset.action, !view.hasChildNodes()];
  view.replaceChildren(...children);
  const buttons = buttonsIn(view);
  const places = buttons.map(placeOf);
  buttons.forEach((button, index) => {
    button.settlesAt = wasEmpty ? 0 : (before.get(places[index]) ?? performance.now() + SETTLE_MS);
    update(button);
  });
  buttons.find((button) => button.dataset.action === focused)?.focus({ preventScroll: true });
}

function placeOf(button) {
  const { x, y } = button.getBoundingClientRect();
  return [button.dataset.action, button.textContent, x, y].join("\n");
}

function update(button) {
  const wait = button.settlesAt - performance.now();
  // Unlike `disabled`, this keeps the keyboard's focus.
  button.ariaDisabled = wait > 0 || running.has(button.dataset.action) ? "true" : null;
  if (wait > 0) setTimeout(update, wait + 1, button);
}
