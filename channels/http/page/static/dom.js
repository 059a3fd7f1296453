// Building elements. A string child is always text, never markup.

export const $ = (id) => document.getElementById(id);

export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function iconButton(name, label, onclick) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#i-${name}`);
  svg.setAttribute("class", "icon");
  svg.append(use);
  return h("button", { type: "button", className: "quiet", ariaLabel: label, title: label, onclick }, svg);
}

/** Shows why something that the person asked for did not happen. No text clears it. */
export function complain(text = "") {
  $("problem").firstChild.textContent = text;
  $("problem").hidden = !text;
}

export function setTitle(text) {
  $("title").textContent = text;
  document.title = `${text} · VikingGraph`;
}

// `crypto.randomUUID` is missing on plain HTTP.
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
