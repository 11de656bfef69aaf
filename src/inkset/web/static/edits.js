// Edits at the growing end of a part's text. `patches.py` describes them.

import { parsed } from "./dom.js";
import { morph } from "./morph.js";

const PIECE = 2000; // characters of preformatted text that are laid out together

const verbs = {
  add: (element, html) => element.append(parsed(html)),
  text: addText,
  type: (element, text) => lastLeaf(element).appendData(text),
  lines: addLines,
  cut(element, units) {
    while (units > 0) {
      const text = lastLeaf(element);
      const kept = text.length - units;
      if (kept > 0) text.deleteData(kept, units);
      else text.remove();
      units = -kept;
    }
  },
  drop(element, count) {
    while (count--) element.lastChild.remove();
  },
  loosen: (list) => list.classList.add("loose"),
  colour: (code, html) => keepingSelection(code, () => code.replaceChildren(parsed(html))),
  redo: (root, [index, html]) => morph(root.children[index], parsed(html).firstChild),
};

export function edit(root, edits) {
  for (const [verb, depth, value] of edits) {
    let element = root;
    for (let level = 0; level < depth; level++) element = contentOf(element.lastElementChild);
    verbs[verb](element, value);
  }
}

function contentOf(block) {
  if (block.tagName === "FIGURE") return block.lastChild.lastChild;
  return block.tagName === "TABLE" ? block.lastChild : block;
}

function lastLeaf(node) {
  while (node.lastChild) node = node.lastChild;
  return node;
}

function addText(element, text) {
  if (element.lastChild instanceof Text) element.lastChild.appendData(text);
  else element.append(text);
}

/** Long text goes into blocks, so that a browser lays out only the last one again. */
function addLines(element, text) {
  for (let start = 0, end; start < text.length; start = end) {
    let piece = element.lastElementChild ?? element;
    let held = piece.lastChild?.data ?? "";
    if (held.length >= (held.endsWith("\n") ? PIECE : 4 * PIECE)) {
      piece = element.appendChild(document.createElement("span"));
      piece.className = "piece";
      held = "";
    }
    const lineEnd = text.indexOf("\n", start + Math.max(0, PIECE - held.length - 1)) + 1;
    end = Math.min(lineEnd || text.length, start + 4 * PIECE - held.length);
    if (text.codePointAt(end - 1) > 0xffff) end++;
    addText(piece, text.slice(start, end));
  }
}

/** Change an element's nodes but not its text, and leave the same characters selected. */
function keepingSelection(element, change) {
  const selection = getSelection();
  const ends = [
    [selection.anchorNode, selection.anchorOffset],
    [selection.focusNode, selection.focusOffset],
  ];
  const counts = ends.map((end) => (element.contains(end[0]) ? countBefore(element, end) : null));
  change();
  if (counts.every((count) => count === null)) return;
  const moved = counts.map((count, i) => (count === null ? ends[i] : pointAfter(element, count)));
  selection.setBaseAndExtent(...moved.flat());
}

function countBefore(element, point) {
  const range = new Range();
  range.setStart(element, 0);
  range.setEnd(...point);
  return range.toString().length;
}

function pointAfter(element, count) {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && count > texts.currentNode.length) count -= texts.currentNode.length;
  return [texts.currentNode, count];
}
