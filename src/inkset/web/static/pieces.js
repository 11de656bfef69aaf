// Long content goes into pieces, so that a browser lays out and paints only the last one again.

import { parsed } from "./dom.js";

const BLOCKS = 48; // in one piece
const CHARACTERS = 2000; // in one piece of preformatted text, which then ends with its line

/** Where the end of an element's content is: in its last piece, if it has any. */
export function endOf(element) {
  const last = element.lastElementChild;
  return last?.matches(".piece, tbody") ? last : element;
}

export const blocksOf = (root) => root.querySelectorAll(":scope > :not(.piece), :scope > .piece > *");

/** Finished blocks, in the pieces that they would have if they had streamed. */
export function parsedBlocks(html) {
  const fragment = parsed(html);
  for (const long of fragment.querySelectorAll("ul, ol, table")) {
    addBlocks(long, [...endOf(long).children].slice(BLOCKS));
  }
  return [...fragment.children];
}

export function addBlocks(element, blocks) {
  const divisible = element.matches(".prose, ul, ol, table");
  for (const block of blocks) block.remove();
  for (const block of blocks) {
    const full = divisible && endOf(element).childElementCount >= BLOCKS;
    (full ? newPiece(element, element.tBodies ? "tbody" : "div") : endOf(element)).append(block);
  }
  if (element.tBodies?.length > 1 && element.isConnected) freeze(element);
}

export function addLines(element, text) {
  for (let start = 0, end; start < text.length; start = end) {
    let piece = endOf(element);
    let held = piece.lastChild?.data ?? "";
    if (held.length >= (held.endsWith("\n") ? CHARACTERS : 4 * CHARACTERS)) {
      [piece, held] = [newPiece(element, "span"), ""];
    }
    const lineEnd = text.indexOf("\n", start + Math.max(0, CHARACTERS - held.length - 1)) + 1;
    end = Math.min(lineEnd || text.length, start + 4 * CHARACTERS - held.length);
    if (text.codePointAt(end - 1) > 0xffff) end++;
    addText(piece, text.slice(start, end));
  }
}

export function addText(element, text) {
  if (element.lastChild instanceof Text) element.lastChild.appendData(text);
  else element.append(text);
}

/** A new row would make a browser measure every cell again, so a long table keeps its columns. */
function freeze(table) {
  if (table.classList.contains("frozen")) return;
  const widths = [...table.rows[0].cells].map((cell) => cell.getBoundingClientRect().width);
  if (!widths[0]) return; // it is folded away
  table.style.setProperty("--columns", widths.map((width) => `${width}px`).join(" "));
  table.classList.add("frozen");
}

export function thaw(table) {
  table.removeAttribute("class");
  table.removeAttribute("style");
}

function newPiece(element, tag) {
  const piece = element.appendChild(document.createElement(tag));
  piece.className = "piece";
  return piece;
}
