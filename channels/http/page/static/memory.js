// The facts that the agent keeps about the person who uses this page.

import { actionButton, redraw } from "./actions.js";
import { get, post } from "./api.js";
import { $, complain, h, setTitle } from "./dom.js";

const INTRODUCTION =
  "The agent knows these facts in each of your chats on this page. Removing one does not erase it from earlier messages.";

export class Memory {
  #facts = [];
  #corrections = new Map(); // the fields of the facts being corrected, which keep their text when the list is redrawn
  #list = h("ul", { ariaLabel: "Facts" });
  #outcome = h("p", { className: "muted outcome", ariaLive: "polite" });
  #isOpen = false;

  constructor() {
    setTitle("Memory");
    $("memory").replaceChildren();
  }

  async connect() {
    this.#isOpen = true;
    const { facts, unavailable } = await get("memory");
    if (!this.#isOpen) return;
    if (unavailable) return $("memory").replaceChildren(card(h("p", {}, unavailable)));
    if (!this.#list.isConnected) $("memory").replaceChildren(this.#frame());
    this.#draw(facts);
  }

  disconnect() {
    this.#isOpen = false;
  }

  #frame() {
    const field = h("input", { ariaLabel: "New fact", placeholder: "Such as: I live in Oslo" });
    const add = actionButton("add", "Add", { className: "primary" }, async () => {
      const text = field.value;
      if (!text.trim()) return field.focus();
      await this.#write("memory", { new: text }, "That is kept already.");
      if (field.value === text) field.value = "";
    });
    field.onkeydown = onKeys({ Enter: add });
    const undo = actionButton("undo", "Undo last change", {}, () =>
      this.#write("memory/undo", undefined, "There is nothing to undo."),
    );
    return card(
      h("p", { className: "muted" }, INTRODUCTION),
      h("div", { className: "row adding" }, field, add),
      h("div", { className: "row" }, this.#outcome, undo),
      this.#list,
    );
  }

  async #write(path, body, ifUnchanged) {
    complain();
    try {
      const { facts, changes } = await post(path, body);
      this.#outcome.textContent = this.#outcome.title = changes.join(" ") || ifUnchanged;
      this.#corrections.delete(body?.old);
      this.#draw(facts);
    } catch (error) {
      if (error.status === 409) await this.connect();
      throw error;
    }
  }

  #draw(facts = this.#facts) {
    this.#facts = facts;
    const rows = facts.map((fact) => (this.#corrections.has(fact) ? this.#correctionRow(fact) : this.#row(fact)));
    const focused = document.activeElement;
    redraw(this.#list, rows.length > 0 ? rows : [h("li", { className: "muted" }, "Nothing is remembered yet.")]);
    if (focused.matches("input")) focused.focus();
  }

  #row(fact) {
    const correct = () => {
      this.#corrections.set(fact, h("input", { ariaLabel: "Corrected fact", value: fact }));
      this.#draw();
      this.#corrections.get(fact).focus();
    };
    const remove = () => this.#write("memory", { old: fact }, "");
    return h(
      "li",
      {},
      h("span", {}, fact),
      actionButton(`correct ${fact}`, "Correct", { ariaLabel: `Correct: ${fact}` }, correct),
      actionButton(`remove ${fact}`, "Remove", { ariaLabel: `Remove: ${fact}` }, remove),
    );
  }

  #correctionRow(fact) {
    const field = this.#corrections.get(fact);
    const save = actionButton(`save ${fact}`, "Save", { className: "primary" }, () =>
      field.value.trim() ? this.#write("memory", { old: fact, new: field.value }, "Nothing changed.") : field.focus(),
    );
    const cancel = actionButton(`cancel ${fact}`, "Cancel", {}, () => {
      this.#corrections.delete(fact);
      this.#draw();
    });
    field.onkeydown = onKeys({ Enter: save, Escape: cancel });
    return h("li", {}, field, save, cancel);
  }
}

const card = (...children) =>
  h("div", { className: "card" }, h("h2", {}, "What the agent remembers about you"), ...children);

const onKeys = (buttons) => (event) => void (event.isComposing || buttons[event.key]?.press());
