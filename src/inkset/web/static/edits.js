// Edits at the growing end of a part's text. `patches.py` describes them.

import { parsed } from "./dom.js";
import { morph } from "./morph.js";
import {
  addBlocks,
  addLines,
  addText,
  blocksOf,
  divide,
  endOf,
  parsedBlocks,
  removeFromEnd,
  thaw,
} from "./pieces.js";

const verbs = {
  add: (element, html) => endOf(element).append(parsed(html)),
  blocks: (element, html) => addBlocks(element, parsedBlocks(html)),
  text(leaf, text) {
    addText(endOf(leaf), text);
    divide(leaf);
  },
  type(leaf, text) {
    lastLeaf(leaf).appendData(text);
    divide(leaf);
  },
  lines: addLines,
  cut(element, units) {
    while (units > 0) {
      const text = lastLeaf(element);
      const kept = text.length - units;
      if (kept > 0) text.deleteData(kept, units);
      else removeFromEnd(text);
      units = -kept;
    }
  },
  drop(element, count) {
    while (count--) removeFromEnd(endOf(element).lastChild);
  },
  loosen: (list) => list.classList.add("loose"),
  thaw,
  colour: (code, html) => keepingSelection(code, () => code.replaceChildren(parsed(html))),
  redo: (root, [index, html]) => morph(blocksOf(root)[index], parsedBlocks(html)[0]),
};

export function edit(root, edits) {
  for (const [verb, depth, value] of edits) {
    let element = root;
    for (let level = 0; level < depth; level++) {
      element = endOf(element).lastElementChild;
      if (element.tagName === "FIGURE") element = element.querySelector("code");
    }
    verbs[verb](element, value);
  }
}

function lastLeaf(node) {
  while (node.lastChild) node = node.lastChild;
  return node;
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
