// Images and documents in messages. They are fetched with the credentials, which a plain `src` cannot carry.

import { request, unreachable } from "./api.js";
import { h } from "./dom.js";

const PREFIX = "/bot/v1/files/";
const SHOWN = /^image\/(png|jpeg|gif|webp)$/;
const GENERATED = /send:\/\/([\w.-]+\.(?:png|jpe?g|gif|webp))/g;
const MAX_GENERATED = 8;
const addresses = new Map();

export const filesView = (files = []) => files.length > 0 && h("div", { className: "files" }, files.map(fileView));

/** The generated images that a text names as `send://<file>`. */
export const namedImages = (text) =>
  [...new Set(Array.from(text.matchAll(GENERATED), (match) => match[1]))]
    .slice(0, MAX_GENERATED)
    .map((name) => ({ name, media_type: "image/png", url: PREFIX + name }));

export function forgetFiles() {
  for (const address of addresses.values()) address.then(URL.revokeObjectURL, () => {});
  addresses.clear();
}

export const dataUrl = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

/** A message's image, in the form in which it can be sent again. */
export async function asAttachment({ name, url }) {
  return { name, isImage: true, url: url.startsWith(PREFIX) ? await dataUrl(await download(url)) : url };
}

const download = (url) => request("GET", `files/${url.slice(PREFIX.length)}`).then((response) => response.blob().catch(unreachable));

function fileView({ name, media_type, url }) {
  if (!url.startsWith(PREFIX)) return h("a", { href: url, target: "_blank", rel: "noreferrer" }, name || url);
  if (!SHOWN.test(media_type)) {
    const save = async () => h("a", { href: await addressOf(url), download: name }).click();
    return h("button", { onclick: save }, `Download ${name}`);
  }
  const image = h("img", { alt: name || "Image" });
  const link = h("a", { target: "_blank" }, image);
  addressOf(url).then(
    (address) => (image.src = link.href = address),
    (failure) => link.replaceChildren(h("span", { className: "muted" }, `${image.alt}: ${failure.message}`)),
  );
  return link;
}

function addressOf(url) {
  if (!addresses.has(url)) {
    const fetched = download(url);
    fetched.catch(() => addresses.delete(url));
    addresses.set(url, fetched.then(URL.createObjectURL));
  }
  return addresses.get(url);
}
