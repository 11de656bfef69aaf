// The side panel. Each artifact brings its own, and at most one is open.

import { byId, local } from "./dom.js";

const seen = new WeakSet();
const panels = byId("turns").getElementsByClassName("panel");
const wide = matchMedia("(min-width: 1000px)");
let shown = null;

const versionsOf = (panel) => [...panels].filter(({ dataset }) => dataset.name === panel.dataset.name);

export function showArtifact(panel) {
  if (shown?.querySelector("iframe")) togglePreview(shown);
  if (shown?.isConnected) shown.hidePopover();
  shown = panel;
  document.body.classList.toggle("with-panel", Boolean(panel));
  panel?.showPopover();
}

export function showVersion(panel, step) {
  const versions = versionsOf(panel);
  showArtifact(versions[versions.indexOf(panel) + step] ?? panel);
  shown.querySelector(`[data-do=version][value="${step}"]`).focus();
}

/** Number the versions, and open an artifact that has just begun if there is room for it. */
export function noticeArtifacts() {
  if (shown && !shown.isConnected) showArtifact(null);
  for (const panel of panels) {
    const [versions, output] = [versionsOf(panel), panel.querySelector("output")];
    const standing = `${versions.indexOf(panel) + 1} / ${versions.length}`;
    if (output.value !== standing) output.value = standing;
    if (!seen.has(panel) && panel.dataset.growing && wide.matches) showArtifact(panel);
    seen.add(panel);
  }
}

export function togglePreview(panel) {
  const old = panel.querySelector("iframe");
  panel.querySelector("[data-do=preview]").textContent = old ? "Preview" : "Source";
  if (old) return old.remove();
  const frame = local(document.createElement("iframe"));
  Object.assign(frame, { sandbox: "allow-scripts", title: "Preview", src: "page/preview" });
  const give = () => frame.contentWindow.postMessage(textOf(panel), "*");
  frame.addEventListener("load", give, { once: true });
  panel.querySelector("pre").before(frame);
}

export function download(panel) {
  const href = URL.createObjectURL(new Blob([textOf(panel)], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: panel.dataset.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const textOf = (panel) => panel.querySelector("[data-flow]").textContent;
