// The side panel. Each artifact brings its own, and at most one is open.

import { byId, local } from "./dom.js";

const seen = new WeakSet();
const panels = byId("turns").getElementsByClassName("panel");
const wide = matchMedia("(min-width: 1000px)");
let shown = null;

const versionsByName = () => Map.groupBy(panels, ({ dataset }) => dataset.name);

export function showArtifact(panel) {
  if (shown?.querySelector("iframe")) togglePreview(shown);
  if (shown?.isConnected) shown.hidePopover();
  shown = panel;
  document.body.classList.toggle("with-panel", Boolean(panel));
  panel?.showPopover();
}

export function showVersion(panel, step) {
  const versions = versionsByName().get(panel.dataset.name);
  showArtifact(versions[versions.indexOf(panel) + step] ?? panel);
  shown.querySelector(`[data-do=version][value="${step}"]`).focus();
}

/** Number the versions, and open an artifact that has just begun if there is room for it. */
export function noticeArtifacts() {
  if (shown && !shown.isConnected) showArtifact(null);
  if (!panels.length) return;
  for (const versions of versionsByName().values()) {
    versions.forEach((panel, index) => {
      const [output, standing] = [panel.querySelector("output"), `${index + 1} / ${versions.length}`];
      if (output.value !== standing) output.value = standing;
    });
  }
  for (const panel of panels) {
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
