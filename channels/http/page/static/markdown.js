// The only place where text becomes markup. HTML in it is shown as text, and the result is sanitised all the same.

import { h, iconButton } from "./dom.js";
import hljs from "./vendor/highlight.min.js";
import { Marked } from "./vendor/marked.esm.js";

const MAX_MARKDOWN_CHARS = 100_000;
const MAX_HIGHLIGHTED_CHARS = 20_000;
const ALLOWED = {
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre span strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["href", "title", "class", "align", "start"],
  ALLOW_DATA_ATTR: false,
  RETURN_DOM_FRAGMENT: true,
};

const escaped = (text) => text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);

const marked = new Marked({
  breaks: true,
  tokenizer: { html() {}, tag() {} },
  renderer: {
    // Loading an image would tell its host whatever the model put in the address.
    image: ({ href, text }) => `<a href="${escaped(href)}">${escaped(text || "Image")}</a>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    code({ text, lang }) {
      const language = lang?.split(/\s/)[0];
      const colours = text.length <= MAX_HIGHLIGHTED_CHARS && hljs.getLanguage(language);
      return `<pre><code>${colours ? hljs.highlight(text, { language }).value : escaped(text)}</code></pre>`;
    },
  },
});

export function markdown(text) {
  const html = text.length <= MAX_MARKDOWN_CHARS && parsed(text);
  if (!html) return h("div", { className: "prose plain" }, text);
  const prose = h("div", { className: "prose" }, DOMPurify.sanitize(html, ALLOWED));
  for (const link of prose.querySelectorAll("a")) {
    if (/^(https?|mailto):/i.test(link.getAttribute("href")))
      Object.assign(link, { target: "_blank", rel: "noreferrer" });
    else link.removeAttribute("href");
  }
  for (const block of prose.querySelectorAll("pre")) block.append(copyButton("Copy code", block.textContent));
  return prose;
}

/** Browsers offer the clipboard only on HTTPS and loopback. */
export const copyButton = (label, text) =>
  navigator.clipboard ? iconButton("copy", label, () => navigator.clipboard.writeText(text)) : "";

function parsed(text) {
  try {
    return marked.parse(text);
  } catch {
    return ""; // nested too deeply, so it is shown as plain text
  }
}
