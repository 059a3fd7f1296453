// The message box and its images. What could not be sent is put back.

import { $, complain, h, iconButton } from "./dom.js";

const MAX_IMAGES = 4;
const MAX_IMAGE_MIB = 10;
let pictures = [];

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
    const [text, attached] = [box.value.trim(), pictures];
    if (!text && attached.length === 0) return;
    complain();
    fill("", []);
    $("scroller").scrollTop = 0;
    try {
      await (text === "/stop" ? stop() : send(text, attached));
    } catch (error) {
      fill([text, box.value].filter(Boolean).join("\n"), [...attached, ...pictures]);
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
    if (!$("picker").accept.split(",").includes(file.type))
      complain(`${file.name} is not a PNG, JPEG, GIF or WebP image.`);
    else if (file.size > MAX_IMAGE_MIB * 2 ** 20) complain(`${file.name} is larger than ${MAX_IMAGE_MIB} MiB.`);
    else if (pictures.length >= MAX_IMAGES) complain(`A message takes at most ${MAX_IMAGES} images.`);
    else {
      const url = await dataUrl(file);
      fill($("message").value, [...pictures, { name: file.name, url }]);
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
  pictures = attached;
  $("previews").replaceChildren(...pictures.map(preview));
  fit();
}

function preview(picture) {
  const remove = () =>
    fill(
      $("message").value,
      pictures.filter((each) => each !== picture),
    );
  return h(
    "div",
    {},
    h("img", { src: picture.url, alt: picture.name }),
    iconButton("close", `Remove ${picture.name}`, remove),
  );
}

function fit() {
  $("message").style.height = "auto";
  $("message").style.height = `${$("message").scrollHeight}px`;
}
