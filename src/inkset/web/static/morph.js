// Makes an element's children like others, keeping every node that can stay.

import { isLocal } from "./dom.js";

const keyOf = (node) => node.getAttribute?.("id");

export function morph(target, wanted) {
  const nodes = [...wanted.childNodes];
  const keys = new Set(nodes.map(keyOf));
  const keyed = new Map();
  for (const child of [...target.children].filter(keyOf)) {
    if (keys.has(keyOf(child))) keyed.set(keyOf(child), child);
    else child.remove();
  }
  let next = theirs(target.firstChild);
  for (const node of nodes) {
    const match = keyOf(node) ? keyed.get(keyOf(node)) : alike(next, node) && next;
    if (match && match === next) next = theirs(next.nextSibling);
    else target.insertBefore(match || node, next);
    if (match) update(match, node);
  }
  while (next) {
    const stale = next;
    next = theirs(next.nextSibling);
    stale.remove();
  }
}

function theirs(node) {
  while (node && isLocal(node)) node = node.nextSibling;
  return node;
}

function alike(held, node) {
  if (!held || held.nodeName !== node.nodeName || keyOf(held)) return false;
  return ["data-do", "data-flow"].every((name) => held.getAttribute?.(name) === node.getAttribute?.(name));
}

export function update(held, node) {
  if (held.nodeType !== Node.ELEMENT_NODE) return rewrite(held, node.data);
  // What the reader has folded or unfolded stays so, until the server changes its mind.
  const turned = held.getAttribute("data-open") !== node.getAttribute("data-open");
  for (const name of new Set([...held.getAttributeNames(), ...node.getAttributeNames()])) {
    const value = node.getAttribute(name);
    if (name === "open" ? !turned : value === held.getAttribute(name)) continue;
    if (value === null) held.removeAttribute(name);
    else held.setAttribute(name, value);
  }
  if (!node.matches("[data-slot], [data-flow]")) morph(held, node);
}

/** Replace only what differs, so that a selection in the rest survives. */
function rewrite(text, wanted) {
  const held = text.data;
  if (held === wanted) return;
  let same = 0;
  while (held[same] === wanted[same]) same++;
  text.replaceData(same, held.length - same, wanted.slice(same));
}
