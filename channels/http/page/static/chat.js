// One open session: its stored messages, then its running turn. When a turn ends, what is stored replaces it.

import { get, post, request, sessionPath } from "./api.js";
import { showBusy } from "./composer.js";
import { $, setTitle } from "./dom.js";
import { forgetFiles } from "./files.js";
import { askedView, messageView, noticeView } from "./messages.js";
import { refreshSessions } from "./sidebar.js";
import { follow } from "./stream.js";
import { LiveTurn } from "./turn.js";

const MAX_MESSAGES = 500;
const NOTHING_STORED = { session: { title: "" }, messages: [], approvals: [] };

export class Chat {
  #stored = NOTHING_STORED;
  #drawn = [];
  #turns = [];
  #answered = new Set();
  #awaitingTurn = false;
  #lastEnding = "";
  #loads = 0;
  #line = null;
  #firstAttempt = Promise.withResolvers();

  constructor(id) {
    this.id = id;
    for (const part of ["history", "live", "pending", "notice"]) $(part).replaceChildren();
    forgetFiles();
    this.#draw();
  }

  get busy() {
    return this.#awaitingTurn || this.#turns.some((turn) => !turn.ended);
  }

  connect() {
    this.disconnect();
    this.#line = new AbortController();
    const connected = () => this.#turns.forEach((turn) => (turn.ended = true)); // one that still runs is replayed
    const lost = ({ status, message }) => {
      this.#firstAttempt.resolve();
      $("connection").textContent = `${status ? message : "Connection lost."} Reconnecting…`;
      $("connection").hidden = false;
    };
    follow(this.id, { connected, lost, heard: (name, data) => this.#hear(name, data) }, this.#line.signal);
  }

  disconnect() {
    this.#line?.abort();
    this.#loads++;
    $("connection").hidden = true;
  }

  /** Joins the running turn if there is one. The answer comes by the session's stream. */
  async send(message, attached = []) {
    await this.#firstAttempt.promise;
    const pictures = attached.filter((each) => each.isImage);
    const files = attached.filter((each) => !each.isImage).map(({ name, url }) => ({ filename: name, file_data: url }));
    const images = pictures.map(({ url }) => ({ type: "image_url", image_url: { url } }));
    const body = { message, images, files, session_id: this.id };
    const isCommand = message.startsWith("/");
    const steers = this.busy && !isCommand;
    const content = [message, ...files.map(({ filename }) => `[Attached: ${filename}]`)].join("\n").trim();
    const view = askedView({ content, files: pictures });
    $("notice").replaceChildren();
    if (!isCommand) $("pending").append(view);
    if (!this.busy && !isCommand) this.#awaitingTurn = true;
    this.#draw();
    try {
      if (!(steers && (await this.#steer(body)))) await (await request("POST", "chat/stream", { body })).body.cancel();
    } catch (error) {
      view.remove();
      if (!steers) this.#awaitingTurn = false;
      if (!this.#line.signal.aborted) this.#draw();
      throw error;
    }
  }

  stop() {
    return post(`${sessionPath(this.id)}/interrupt`);
  }

  async #steer(body) {
    try {
      return await post(`${sessionPath(this.id)}/steer`, body);
    } catch (error) {
      if (error.status === 409) return false; // the turn has just ended
      throw error;
    }
  }

  #hear(name, data) {
    if (name === "ready") {
      $("connection").hidden = true;
      this.#firstAttempt.resolve();
      this.#awaitingTurn = false;
      this.#load();
    } else if (name === "turn") this.#begin(data);
    else if (name === "ended") this.#end(data);
    else this.#turns.at(-1)?.hear(name, data);
  }

  #begin(opening) {
    for (const earlier of this.#turns) earlier.ended = true;
    this.#drop(this.#turns.filter((earlier) => earlier.opening.id === opening.id));
    this.#turns.push(new LiveTurn(opening));
    $("live").append(this.#turns.at(-1).view);
    if (opening.answers) this.#answered.add(opening.answers);
    else if (opening.cause === "user") $("pending").replaceChildren();
    this.#awaitingTurn = false;
    this.#draw();
    refreshSessions();
  }

  #end({ id, status, content, response_id, aside }) {
    for (const turn of this.#turns) turn.ended ||= turn.opening.id === id;
    if (!aside) {
      this.#awaitingTurn = false;
      const text = status === "stopped" ? "Stopped." : content;
      // A stop and the answers to commands are not stored.
      if (text && !response_id && status !== "paused") $("notice").replaceChildren(noticeView(status, text));
      this.#lastEnding = text;
      $("announcer").textContent = text;
    }
    this.#load();
    refreshSessions();
  }

  async #load() {
    const [load, over] = [++this.#loads, this.#turns.filter((turn) => turn.ended)];
    const stored = await get(sessionPath(this.id)).catch((error) => {
      if (error.status === 404) return NOTHING_STORED;
      if (error.status !== 0) throw error; // otherwise the stream reconnects, and loads again
    });
    if (!stored || load !== this.#loads) return;
    this.#stored = stored;
    if (stored.messages.at(-1)?.failure === this.#lastEnding) $("notice").replaceChildren();
    this.#drop(over);
    if (!this.busy) $("pending").replaceChildren();
    this.#draw();
  }

  #drop(turns) {
    for (const turn of turns) turn.view.remove();
    this.#turns = this.#turns.filter((turn) => !turns.includes(turn));
  }

  #draw() {
    const { session, messages, approvals } = this.#stored;
    const waits = (code) => approvals.includes(code) && !this.#answered.has(code);
    this.#drawHistory(
      messages.slice(-MAX_MESSAGES).map((message) => ({ ...message, waiting: waits(message.approval) })),
    );
    // A turn is stored a moment before it ends.
    for (const { view, opening } of this.#turns)
      view.hidden = messages.some((each) => each.timestamp === opening.timestamp);
    setTitle(session.title || "New chat");
    $("delete").hidden = messages.length === 0;
    $("working").hidden = !this.busy;
    $("welcome").hidden = messages.length > 0 || this.busy || $("notice").hasChildNodes();
    showBusy(this.busy);
  }

  /** An unchanged message keeps its element, and with it the focus and its open folds. */
  #drawHistory(messages) {
    const actions = {
      rate: (response_id, feedback_type) => post("feedback", { session_id: this.id, response_id, feedback_type }),
      answer: (...command) => this.#answer(...command),
    };
    for (const { view } of this.#drawn.splice(messages.length)) view.remove();
    messages.forEach((message, i) => {
      const look = JSON.stringify({ ...message, feedback: null });
      if (this.#drawn[i]?.look === look) return;
      const view = messageView(message, actions);
      if (this.#drawn[i]) this.#drawn[i].view.replaceWith(view);
      else $("history").append(view);
      this.#drawn[i] = { look, view };
    });
  }

  async #answer(verb, code, choice = "") {
    await this.send(`/${verb} ${code} ${choice}`.trim());
    this.#answered.add(code);
    if (!this.#line.signal.aborted) this.#draw();
    $("message").focus();
  }
}
