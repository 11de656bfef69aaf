// Connects the reader's clicks, keys and files to the actions, and starts the page.

import { actions, ask, copy, focusDraft, loadImage, narrow, open } from "./actions.js";
import { byId, report } from "./dom.js";
import { forgetOldFiles } from "./files.js";
import { loadOlderOnScroll } from "./scrolling.js";
import { go, visit } from "./visit.js";

// These change the page under their own button, so the focus needs a new place, and the second
// click of a double click could land on another button.
const ONCE = ["say", "revise", "retry", "approve", "decline", "withdraw", "stop"];

async function attempt(action) {
  byId("problem").replaceChildren();
  try {
    await action();
  } catch (error) {
    report(error.message);
  }
}

function act(element) {
  const verb = element.getAttribute("data-do");
  attempt(() => (actions[verb] ? actions[verb](element) : ask(verb, element, element.value)));
  if (ONCE.includes(verb)) focusDraft();
}

/** The button that Escape stands for. It stops an answer only if it has nothing nearer to close. */
function escapeFrom(target) {
  if (narrow.matches && byId("sidebar").checkVisibility()) return document.querySelector("[data-do=sidebar]");
  const exits = "[data-do=dismiss], [data-do^=close-], [data-do=stop]";
  const nearest = target.closest(".editor, .panel, #log, #sidebar") ?? byId("stop");
  return nearest.querySelector(exits) ?? document.querySelector(":popover-open [data-do^=close-]");
}

function attach(event, files) {
  if (!files.length) return;
  event.preventDefault();
  attempt(() => visit.composer.attach([...files]));
}

function refreshList() {
  if (visit.link.live) ask("search", null, byId("search").value).catch(() => {});
}

addEventListener("click", (event) => {
  event.target.closest("#menu")?.hidePopover();
  const target = event.target.closest("button, #conversations a");
  if (!target) return;
  if (event.detail > 1 && ONCE.includes(target.closest("[data-do]")?.getAttribute("data-do"))) {
    event.preventDefault();
  } else if (target.matches("[data-do]")) {
    event.preventDefault();
    act(target);
  } else if (target.matches(".copy")) {
    attempt(() => copy(target, target.closest("figure").querySelector("code").textContent));
  } else if (target.matches(".image")) {
    loadImage(target);
  } else if (target.matches("a") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    open(target.getAttribute("href"));
  }
});

byId("scroller").addEventListener("click", () => {
  if (narrow.matches) document.body.dataset.sidebar = "";
});

addEventListener("submit", (event) => {
  if (event.target.getAttribute("method") !== "dialog") event.preventDefault();
  act(event.target);
});

addEventListener("keydown", (event) => {
  const { key, target, shiftKey } = event;
  // Safari ends a composition before it reports the Enter that did so, with this key code.
  if (event.isComposing || event.keyCode === 229) return;
  const command = event.ctrlKey || event.metaKey;
  if (key === "Enter" && !shiftKey && target.matches("#draft, .editor textarea")) {
    target.form.requestSubmit();
  } else if (key === "Escape" && !document.querySelector("dialog[open], #menu:popover-open")) {
    escapeFrom(target)?.click();
    return;
  } else if (command && shiftKey && key.toLowerCase() === "o") {
    open("");
  } else if (command && key === "k") {
    if (!byId("sidebar").checkVisibility()) actions.sidebar();
    byId("search").focus();
  } else {
    return;
  }
  event.preventDefault();
});

let typing;
byId("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(refreshList, 150);
});
byId("draft").addEventListener("input", () => visit.composer.keep());
byId("draft").addEventListener("paste", (event) => {
  // Cells copied from a spreadsheet come with a picture of themselves.
  if (!event.clipboardData.types.includes("text/rtf")) attach(event, event.clipboardData.files);
});
byId("picker").addEventListener("change", (event) => {
  attach(event, event.target.files);
  event.target.value = "";
});
addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
addEventListener("drop", (event) => attach(event, event.dataTransfer.files));

addEventListener("focus", refreshList);
addEventListener("popstate", () => go());
addEventListener("offline", () => visit.link.restart());
addEventListener("online", () => visit.link.live || visit.link.restart());
loadOlderOnScroll(() => attempt(() => ask("older")));

if (localStorage.inksetTheme) document.documentElement.dataset.theme = localStorage.inksetTheme;
if (!matchMedia("(min-width: 1100px)").matches) document.body.dataset.log = "";
for (const button of document.querySelectorAll("header [aria-controls]")) {
  const region = byId(button.getAttribute("aria-controls"));
  new ResizeObserver(() => (button.ariaExpanded = region.checkVisibility())).observe(region);
}
go();
forgetOldFiles();
