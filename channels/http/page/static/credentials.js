// The token and the OpenViking key. They last as long as the tab, and travel only in headers.

import { $, h } from "./dom.js";

const TOKEN = [{ header: "X-Gateway-Token", label: "Gateway token", type: "password", required: true }];
const OPENVIKING = [
  { header: "X-API-Key", label: "OpenViking key", type: "password", required: true },
  { header: "X-OpenViking-Account", label: "Account (with a root key)" },
  { header: "X-OpenViking-User", label: "User (with a root key)" },
];
const ASCII = { pattern: "[ -~]*", title: "ASCII characters only" };
let asking = null;

export const credentials = () => JSON.parse(sessionStorage.getItem("credentials") ?? "{}");

export const askForToken = (wasWrong) =>
  ask(TOKEN, wasWrong ? "That token is wrong. Try again." : "This gateway needs the token from bot.gateway.token.");

export const askForKey = (reason) => ask(OPENVIKING, reason);

/** A browser sends each character of a header as one byte, so the text is spelt out in UTF-8. */
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text.trim()));

/** Requests that are refused together share one question. */
function ask(fields, reason) {
  asking ??= new Promise((resolve) => {
    const inputs = fields.map(({ header, type = "text", required = false }) =>
      h("input", { name: header, type, required, ...(fields === OPENVIKING && ASCII) }),
    );
    $("sign-in-reason").textContent = reason;
    $("sign-in-fields").replaceChildren(...fields.map(({ label }, i) => h("label", {}, label, inputs[i])));
    $("sign-in").onclose = () => $("sign-in").showModal(); // nothing works without an answer
    $("sign-in").onsubmit = () => {
      const given = Object.fromEntries(inputs.map((input) => [input.name, asBytes(input.value) || undefined]));
      sessionStorage.setItem("credentials", JSON.stringify({ ...credentials(), ...given }));
      $("sign-in").onclose = asking = null;
      resolve();
    };
    $("sign-in").showModal();
  });
  return asking;
}
