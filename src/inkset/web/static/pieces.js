// Long content goes into pieces, so that a browser lays out and paints only the last one again.

import { parsed } from "./dom.js";

const BLOCKS = 8; // in one piece of an answer
const ROWS = 48; // in one piece of a table or a list
const CHARACTERS = 2000; // in one piece of preformatted text, which then ends with its line
const PROSE = 4000; // characters in one piece of a paragraph, which then ends with its sentence
const SENTENCE_END = /(?<=[.!?])\s|(?<=。)./g;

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
    addBlocks(long, [...endOf(long).children].slice(ROWS));
  }
  for (const paragraph of fragment.querySelectorAll("p")) divide(paragraph);
  return [...fragment.children];
}

export function addBlocks(element, blocks) {
  const most = element.matches("ul, ol, table") ? ROWS : element.matches(".prose") && BLOCKS;
  for (const block of blocks) block.remove();
  for (const block of blocks) {
    const full = most && endOf(element).childElementCount >= most;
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

/** Move the end of a paragraph that is far longer than any real one into new pieces. */
export function divide(leaf) {
  const last = endOf(leaf);
  if (last.textContent.length <= PROSE) return;
  let [piece, room] = [last, PROSE];
  for (let node of [...last.childNodes]) {
    if (piece !== last) piece.append(node);
    for (let seam; node instanceof Text && (seam = seamIn(node.data, room)) < node.length; ) {
      if (seam) node = node.splitText(seam);
      [piece, room] = [newPiece(leaf, "span"), PROSE];
      piece.append(node);
    }
    room -= node.textContent.length;
  }
}

/** The first end of a sentence after `room` characters. If none comes soon, a place beyond. */
function seamIn(text, room) {
  const latest = Math.max(room + PROSE, 0);
  SENTENCE_END.lastIndex = Math.max(room, 0);
  const found = SENTENCE_END.exec(text.slice(0, latest));
  return found?.index ?? latest + (text.codePointAt(latest - 1) > 0xffff);
}

export function removeFromEnd(node) {
  const holder = node.parentNode;
  node.remove();
  if (!holder.firstChild && holder.matches(".piece")) holder.remove();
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
  // Chromium's `removeAttribute` leaves an empty `style` if nothing has read it yet.
  for (const name of ["class", "style"]) table.toggleAttribute(name, false);
}

function newPiece(element, tag) {
  const piece = element.appendChild(document.createElement(tag));
  piece.className = "piece";
  return piece;
}
