// What each button and form does, by its `data-do`. Any other name is passed to the server.

import { download, showArtifact, showVersion, togglePreview } from "./artifacts.js";
import { byId, fromTemplate, local } from "./dom.js";
import { forgetOldFiles } from "./files.js";
import { follow, goToEnd } from "./scrolling.js";
import { go, visit } from "./visit.js";

const page = document.body.dataset;
export const narrow = matchMedia("(max-width: 760px)");
const touch = matchMedia("(pointer: coarse)");

export function ask(verb, element, value = "") {
  const turn = element?.closest("[data-turn]")?.dataset.turn ?? "";
  return visit.link.ask({ do: verb, turn, value });
}

export const actions = {
  send() {
    if (byId("send").disabled) return;
    beginTurn();
    visit.composer.sendDraft();
  },
  say(element) {
    beginTurn();
    visit.composer.say(element instanceof HTMLFormElement ? answersIn(element) : element.value);
  },
  retry(button) {
    beginTurn();
    return ask("retry", button);
  },
  edit(button) {
    const [said, editor] = [button.parentNode, local(fromTemplate("editor"))];
    said.before(editor);
    editor.elements[0].value = said.lastChild.textContent;
    editor.elements[0].focus();
  },
  async revise(editor) {
    beginTurn();
    await ask("edit", editor, editor.elements[0].value);
    editor.remove();
  },
  async switch(button) {
    follow(false);
    const turn = await ask("switch", button, button.value);
    visit.remember(turn);
    const switches = document.querySelector(`[data-turn="${turn}"] .branches`);
    switches?.querySelector("button:enabled").focus();
    switches?.querySelector(`[value="${button.value}"]`).focus();
  },
  dismiss(button) {
    const editor = button.closest(".editor");
    const said = editor?.nextSibling;
    button.closest("dialog")?.close();
    editor?.remove();
    said?.firstChild.focus();
  },
  copy: (button) => copy(button, ask("copy", button, button.value)),
  pick: () => byId("picker").click(),
  detach: (button) => visit.composer.detach(button.value),
  latest() {
    goToEnd();
    focusDraft();
  },

  artifact(card) {
    showArtifact(card.nextSibling);
    card.nextSibling.querySelector("[data-do=close-artifact]").focus();
  },
  "close-artifact"(button) {
    showArtifact(null);
    button.closest(".panel").previousSibling.focus({ preventScroll: true });
  },
  version: (button) => showVersion(button.closest(".panel"), Number(button.value)),
  preview: (button) => togglePreview(button.closest(".panel")),
  download: (button) => download(button.closest(".panel")),

  new: () => open(""),
  rename() {
    const title = byId("renaming").querySelector("input");
    title.value = byId("heading").firstChild.textContent;
    byId("renaming").showModal();
    title.select();
  },
  retitle: (form) => ask("rename", null, form.elements.title.value),
  delete: () => byId("deleting").showModal(),
  async erase() {
    await ask("delete");
    visit.composer.discardDraft();
    open("");
  },

  async "sign-in"(form) {
    const reply = await session("POST", JSON.stringify({ token: form.elements.token.value }));
    form.reset();
    if (reply.ok) visit.link.restart();
    else form.querySelector("small").textContent = (await reply.json()).error.message;
  },
  async "sign-out"() {
    await session("DELETE");
    sessionStorage.clear();
    forgetOldFiles(0);
    open("");
  },

  sidebar: () => (page.sidebar = page.sidebar ? "" : "toggled"),
  theme() {
    const root = document.documentElement.dataset;
    const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.inksetTheme = root.theme = dark ? "light" : "dark";
  },
  log: () => showLog(!byId("log").checkVisibility()),
  "close-log"() {
    document.querySelector("[data-do=log]").focus();
    return showLog(false);
  },
  pace: (button) => ask("pace", null, button.ariaChecked === "true" ? "" : "on"),
};

export function open(path) {
  go(path);
  if (narrow.matches) page.sidebar = "";
  focusDraft();
}

/** Not on a phone, where it would raise a keyboard over the answer. */
export function focusDraft() {
  if (!touch.matches) byId("draft").focus();
}

/** `text` may be a promise: Safari allows the write only while the click is being handled. */
export async function copy(button, text) {
  if (navigator.clipboard) {
    const blob = Promise.resolve(text).then((whole) => new Blob([whole], { type: "text/plain" }));
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  } else {
    copyWithoutTls(await text);
  }
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1500);
}

export function loadImage(button) {
  if (button.querySelector("img")) return;
  const image = local(new Image());
  const { src } = button.dataset;
  Object.assign(image, { referrerPolicy: "no-referrer", alt: button.firstChild.textContent, src });
  button.append(image);
}

function copyWithoutTls(text) {
  const give = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", give, { once: true });
  document.execCommand("copy");
}

function beginTurn() {
  visit.remember();
  goToEnd();
  focusDraft();
}

function answersIn(form) {
  const lines = [];
  for (const field of form.querySelectorAll("input, select, textarea")) {
    const label = field.dataset.label ?? field.name;
    const value = field.type === "checkbox" ? (field.checked ? "yes" : "no") : field.value;
    if (label && (field.type !== "radio" || field.checked)) lines.push(`${label}: ${value}`);
  }
  return lines.join("\n");
}

function showLog(on) {
  if (on) showArtifact(null); // they take the same side
  page.log = on ? "open" : "";
  return visit.link.live && ask("log", null, page.log);
}

function session(method, body) {
  const headers = { "Content-Type": "application/json" };
  return fetch("api/session", { method, body, headers, credentials: "include" });
}
