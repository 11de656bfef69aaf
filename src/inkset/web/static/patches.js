// The patches that change the page. `patches.py` describes them.

import { byId, parsed } from "./dom.js";
import { edit } from "./edits.js";
import { appendPart, arrangeTurns } from "./groups.js";
import { morph } from "./morph.js";

const flowOf = (part) => part.querySelector("[data-flow]");

export const patches = {
  fill(id, html) {
    if (id === "turns") return arrangeTurns([...parsed(html).children]);
    const element = byId(id);
    const flow = element.matches(".part") && flowOf(element);
    morph(element, parsed(html));
    // A view may have moved its flow, and the text goes with it.
    if (flow && !flow.isConnected) flowOf(element)?.append(...flow.childNodes);
  },
  append(id, html) {
    appendPart(byId(id), parsed(html).firstChild);
  },
  flow(id, edits) {
    edit(flowOf(byId(id)), edits);
  },
  reflow(id, edits) {
    const flow = flowOf(byId(id));
    const fresh = flow.cloneNode();
    edit(fresh, edits);
    morph(flow, fresh);
  },
  log(rows, most) {
    const list = byId("events");
    list.append(parsed(rows));
    for (let over = list.children.length - most; over > 0; over--) list.firstChild.remove();
  },
  announce(text) {
    byId("announcer").replaceChildren(text);
  },
};
