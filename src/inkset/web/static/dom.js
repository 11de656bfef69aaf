// Small ways to find and make elements.

export const byId = (id) => document.getElementById(id);

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

export function parsed(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

const ours = new WeakSet();

/** Mark an element as the browser's own, which no patch removes. */
export function local(element) {
  ours.add(element);
  return element;
}

export const isLocal = (node) => ours.has(node);

export function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Problems add up until the next action, so that each of several refused files is named. */
export function report(problem) {
  const told = byId("problem").textContent;
  if (!told.includes(problem)) byId("problem").textContent = `${told} ${problem}`.trim();
}
