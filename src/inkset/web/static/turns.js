// The turns on the page. They stand in groups, so that a frame passes over most of them unread.

import { byId } from "./dom.js";
import { update } from "./morph.js";

const TURNS = 12; // in one group
const groups = byId("turns");

export const shownTurns = () => [...groups.children].flatMap((group) => [...group.children]);

/** Show these turns. One that is shown already never moves, which would lose its selection. */
export function arrange(turns) {
  const wanted = new Set(turns.map(({ id }) => id));
  for (const stale of shownTurns().filter(({ id }) => !wanted.has(id))) {
    (stale.matches(":only-child") ? stale.parentNode : stale).remove();
  }
  let previous = null;
  for (const turn of turns) {
    const held = byId(turn.id);
    if (held) update(held, turn);
    else insert(turn, previous);
    previous = held ?? turn;
  }
}

function insert(turn, previous) {
  if (previous && (previous.nextSibling || previous.parentNode.childElementCount < TURNS)) {
    return previous.after(turn);
  }
  const next = previous ? previous.parentNode.nextSibling : groups.firstChild;
  groups.insertBefore(document.createElement("div"), next).append(turn);
}
