// The operator's page. It refreshes itself while it is open.

import { actionButton, redraw } from "./actions.js";
import { get, request } from "./api.js";
import { $, complain, setTitle } from "./dom.js";
import { cards } from "./overview_cards.js";

const REFRESH_MS = 5000;

export class Overview {
  #timer = null;
  #drawn = "";
  #asked = 0;
  #answered = 0;

  constructor() {
    setTitle("Overview");
    $("overview").replaceChildren();
  }

  connect() {
    this.disconnect();
    this.#timer = setInterval(() => this.#refresh(), REFRESH_MS);
    this.#refresh();
  }

  disconnect() {
    clearInterval(this.#timer);
    this.#timer = null;
    $("connection").hidden = true;
  }

  async #refresh() {
    const number = ++this.#asked;
    const overview = await get("overview").catch((error) => error);
    if (!this.#timer || number < this.#answered) return; // a slow answer must not bring back an older list
    this.#answered = number;
    $("connection").hidden = !(overview instanceof Error);
    if (overview instanceof Error) {
      $("connection").textContent = overview.status ? overview.message : "Connection lost. Reconnecting…";
    } else if (this.#drawn !== JSON.stringify(overview)) {
      this.#drawn = JSON.stringify(overview);
      redraw($("overview"), cards(overview, this.#button));
    }
  }

  #button = (text, subject, path, { method = "POST", question, className = "" } = {}) =>
    actionButton(`${method} ${path}`, text, { className, ariaLabel: `${text} ${subject}` }, async () => {
      if (question && !confirm(question)) return;
      complain();
      await request(method, path).finally(() => this.#refresh());
    });
}
