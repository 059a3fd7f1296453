// The message box and its files. What could not be sent is put back.

import { $, complain, h, iconButton } from "./dom.js";
import { SHOWN } from "./files.js";

const MAX_IMAGES = 4;
const MAX_IMAGE_MIB = 10;
const MAX_FILES = 10;
const MAX_FILE_MIB = 20;
let chosen = [];

export function showBusy(busy) {
  if (!busy && document.activeElement === $("stop")) $("message").focus();
  $("stop").hidden = !busy;
  $("send").textContent = busy ? "Steer" : "Send";
  $("message").placeholder = busy ? "Add to the running turn" : "Write a message";
}

export function setUpComposer({ send, stop }) {
  const box = $("message");
  $("composer").onsubmit = async (event) => {
    event.preventDefault();
    const [text, attached] = [box.value.trim(), chosen];
    if (!text && attached.length === 0) return;
    complain();
    fill("", []);
    $("scroller").scrollTop = 0;
    try {
      await (text === "/stop" ? stop() : send(text, attached));
    } catch (error) {
      fill([text, box.value].filter(Boolean).join("\n"), [...attached, ...chosen]);
      throw error;
    }
  };
  box.oninput = fit;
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
    const isImage = SHOWN.test(file.type) && file.size <= MAX_IMAGE_MIB * 2 ** 20;
    const [kind, most] = isImage ? ["images", MAX_IMAGES] : ["files", MAX_FILES];
    if (file.size > MAX_FILE_MIB * 2 ** 20) complain(`${file.name} is larger than ${MAX_FILE_MIB} MiB.`);
    else if (chosen.filter((each) => each.isImage === isImage).length >= most)
      complain(`A message takes at most ${most} ${kind}.`);
    else {
      const url = await dataUrl(file);
      fill($("message").value, [...chosen, { name: file.name, url, isImage }]);
    }
  }
}

const dataUrl = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

function fill(text, attached) {
  $("message").value = text;
  chosen = attached;
  $("previews").replaceChildren(...chosen.map(preview));
  fit();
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

function fit() {
  $("message").style.height = "auto";
  $("message").style.height = `${$("message").scrollHeight}px`;
}
