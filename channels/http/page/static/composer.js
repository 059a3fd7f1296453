// The message box and its files. Each chat has its own draft, and what could not be sent is put back in it.

import { $, complain, h, iconButton, randomId } from "./dom.js";
import { dataUrl } from "./files.js";
import { save, saved } from "./saved.js";
import { scrollToEnd } from "./thread.js";

const MAX_IMAGES = 4;
const MAX_IMAGE_MIB = 10;
const MAX_FILES = 10;
const MAX_FILE_MIB = 20;
const SIGNATURES = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF[^]{4}WEBP/,
};
const filesOfDrafts = new Map();
let [chatId, chosen, sending] = ["", [], Promise.resolve()];

export function openDraft(id) {
  chatId = id;
  fill(saved(`draft ${id}`) ?? saved(`unconfirmed ${id}`)?.text ?? "", filesOfDrafts.get(id) ?? []);
}

export function forgetDraft(id) {
  for (const name of ["draft", "unconfirmed", "read"]) save(`${name} ${id}`, null);
  filesOfDrafts.delete(id);
}

/** Sends messages in order. One that the gateway may have taken keeps its key, so sending it again adds nothing. */
export async function submit(chat, text, attached) {
  const [name, files] = [`unconfirmed ${chat.id}`, attached.map((file) => `${file.name} ${file.url.length}`).join()];
  const attempt = async () => {
    const earlier = saved(name);
    const key = earlier?.text === text && earlier.files === files ? earlier.key : randomId();
    save(name, { text, files, key });
    await chat.send(text, attached, key);
    save(name, null);
  };
  scrollToEnd();
  try {
    await (sending = sending.then(attempt, attempt));
  } catch (error) {
    save(`draft ${chat.id}`, [text, saved(`draft ${chat.id}`)].filter(Boolean).join("\n"));
    filesOfDrafts.set(chat.id, [...attached, ...(filesOfDrafts.get(chat.id) ?? [])]);
    if (chat.id === chatId) openDraft(chatId);
    throw error;
  }
}

export function showBusy(busy) {
  if (!busy && document.activeElement === $("stop")) $("message").focus();
  $("stop").hidden = !busy;
  $("send").textContent = busy ? "Steer" : "Send";
  $("message").placeholder = busy ? "Add to the running turn" : "Write a message";
}

export function setUpComposer(openChat) {
  const [box, stop] = [$("message"), () => openChat().stop()];
  $("composer").onsubmit = async (event) => {
    event.preventDefault();
    const [text, attached] = [box.value.trim(), chosen];
    if (!text && attached.length === 0) return;
    complain();
    fill("", []);
    if (attached.length === 0 && text.toLowerCase() === "/stop") await stop();
    else if (attached.length === 0 && text.toLowerCase() === "/new") location.hash = "";
    else await submit(openChat(), text, attached);
  };
  box.oninput = () => {
    if (!box.value) save(`unconfirmed ${chatId}`, null);
    keepDraft();
  };
  box.onkeydown = (event) => {
    if (event.key === "Escape" && !event.isComposing && !$("stop").hidden) stop();
    // A touch keyboard has no Shift+Enter, so there Enter makes a new line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    $("composer").requestSubmit();
  };
  box.onpaste = ({ clipboardData }) => void (clipboardData.getData("text") || attach([...clipboardData.files]));
  $("chat").ondragover = (event) => event.preventDefault();
  $("chat").ondrop = (event) => {
    if (event.dataTransfer.files.length > 0) event.preventDefault();
    attach([...event.dataTransfer.files]);
  };
  $("stop").onclick = stop;
  $("attach").onclick = () => $("picker").click();
  $("picker").onchange = ({ target }) => {
    attach([...target.files]);
    target.value = "";
  };
}

async function attach(files) {
  for (const file of files) {
    const type = file.size <= MAX_IMAGE_MIB * 2 ** 20 && (await imageType(file));
    const isImage = Boolean(type);
    const [kind, most] = isImage ? ["images", MAX_IMAGES] : ["files", MAX_FILES];
    if (file.size > MAX_FILE_MIB * 2 ** 20) complain(`${file.name} is larger than ${MAX_FILE_MIB} MiB.`);
    else if (chosen.filter((each) => each.isImage === isImage).length >= most)
      complain(`A message takes at most ${most} ${kind}.`);
    else {
      const url = await dataUrl(isImage ? file.slice(0, file.size, type) : file);
      fill($("message").value, [...chosen, { name: file.name, url, isImage }]);
    }
  }
}

/** A file's name may be wrong, so its first bytes decide whether the model gets it as an image. */
async function imageType(file) {
  const start = String.fromCharCode(...new Uint8Array(await file.slice(0, 12).arrayBuffer()));
  return Object.keys(SIGNATURES).find((type) => SIGNATURES[type].test(start));
}

function fill(text, attached) {
  $("message").value = text;
  chosen = attached;
  $("previews").replaceChildren(...chosen.map(preview));
  keepDraft();
}

function preview(file) {
  const remove = () =>
    fill(
      $("message").value,
      chosen.filter((each) => each !== file),
    );
  return h(
    "div",
    {},
    file.isImage ? h("img", { src: file.url, alt: file.name }) : h("span", {}, file.name),
    iconButton("close", `Remove ${file.name}`, remove),
  );
}

function keepDraft() {
  save(`draft ${chatId}`, $("message").value || null);
  filesOfDrafts.set(chatId, chosen);
  $("message").style.height = "auto";
  $("message").style.height = `${$("message").scrollHeight}px`;
}
