// Finds LaTeX in Markdown and shows it as MathML. A formula that cannot be read stays as it was written.

import { h } from "./dom.js";

const MAX_FORMULAS = 500;
const BLOCK = /^ {0,3}(\$\$(?:(?!\$\$)[^`]){1,5000}\$\$|\\\[(?:(?!\\\])[^`]){1,5000}\\\])[ \t]*(?:\n+|$)/;
const BLOCK_START = /\n {0,3}(?:\$\$|\\\[)[ \t]*\n/;
const DISPLAY = /^\$\$[^`$]{1,5000}\$\$/;
// Markdown also escapes brackets in this way, as in \[1\], so these need a sign of mathematics.
const BRACKETS = /^\\\[(?=[^\]]{0,5000}?(?:[=^_+]|\\[a-z]))[^`]{1,5000}?\\\]/i;
const PARENTHESES = /^\\\([^`]{1,5000}?\\\)/;
// A price has a space inside one of the two signs, a digit after the second, or a word after its number.
const DOLLARS = /^\$(?![\s)]|[\d.,]+[kKM]?[\s/]+\p{L}{2})(?:\\.|[^\\$`\n]){0,1000}?(?:\\.|[^\s\\$`(])\$(?![\w{])/u;
let temml = null;
let loading = null;

export const startsBlock = (text) => BLOCK_START.test(text);

export const mathsExtensions = (escaped) => {
  const renderer = ({ text }) => `<span class="maths">${escaped(text)}</span>`;
  const block = {
    name: "mathsBlock",
    level: "block",
    start: (source) => source.match(BLOCK_START)?.index,
    tokenizer(source) {
      const [raw, text] = BLOCK.exec(source) ?? [];
      return raw && !/^\\\[\d+\\\]$/.test(text) ? { type: "mathsBlock", raw, text } : undefined;
    },
    renderer: (token) => `<p>${renderer(token)}</p>`,
  };
  const inline = {
    name: "maths",
    level: "inline",
    start: (source) => source.indexOf("$"),
    tokenizer(source, earlier) {
      if (!/^[$\\]/.test(source)) return;
      const followsWord = /[\w$]/.test(earlier.at(-1)?.raw.at(-1) ?? ""); // as in US$5 or 5$
      const forms = [DISPLAY, BRACKETS, PARENTHESES, ...(followsWord ? [] : [DOLLARS])];
      const raw = forms.map((form) => form.exec(source)?.[0]).find(Boolean);
      return raw && { type: "maths", raw, text: raw };
    },
    renderer,
  };
  return [block, inline];
};

/** Once the library is loaded this works at once, so a reply that is still being written does not flicker. */
export function showMaths(prose) {
  const formulas = [...prose.querySelectorAll(".maths")].slice(0, MAX_FORMULAS);
  if (temml) formulas.forEach(show);
  else if (formulas.length > 0) (loading ??= load()).then(() => temml && formulas.forEach(show));
}

async function load() {
  try {
    temml = (await import("./vendor/temml.esm.js")).default;
    document.head.append(h("link", { rel: "stylesheet", href: "static/vendor/temml.css" }));
  } catch {
    loading = null; // the gateway is out of reach, so the formulas stay as they were written
  }
}

function show(formula) {
  const written = formula.textContent;
  const displayMode = /^(\$\$|\\\[)/.test(written);
  const edge = displayMode || written[0] === "\\" ? 2 : 1;
  const drawn = h("span");
  try {
    temml.render(written.slice(edge, -edge), drawn, { displayMode, throwOnError: true, maxSize: [20, 200] });
  } catch {
    return;
  }
  // A label must not take the id of a part of the page, and a reference must not change the page's address.
  for (const part of drawn.querySelectorAll("[id], [href]")) ["id", "href"].forEach((name) => part.removeAttribute(name));
  formula.classList.add(displayMode ? "display" : "inline");
  formula.replaceChildren(...drawn.childNodes);
}
