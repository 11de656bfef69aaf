// Turns, and the parts of an answer, stand in groups, so that a frame passes over most of them.

import { byId } from "./dom.js";
import { update } from "./morph.js";

const MEMBERS = 12; // in one group

export const shownTurns = () => [...byId("turns").children].flatMap((group) => [...group.children]);

/** Show these turns. One that is shown already never moves, which would lose its selection. */
export function arrangeTurns(turns) {
  const wanted = new Set(turns.map(({ id }) => id));
  for (const stale of shownTurns().filter(({ id }) => !wanted.has(id))) {
    (stale.matches(":only-child") ? stale.parentNode : stale).remove();
  }
  let previous = null;
  for (const turn of turns) {
    const held = byId(turn.id);
    if (held) update(held, turn);
    else insert(byId("turns"), turn, previous);
    previous = held ?? turn;
  }
}

export function appendPart(parts, part) {
  if (!byId(part.id)) insert(parts, part, parts.lastChild?.lastChild);
}

function insert(container, member, previous) {
  if (previous && (previous.nextSibling || previous.parentNode.childElementCount < MEMBERS)) {
    return previous.after(member);
  }
  const group = document.createElement("div");
  group.toggleAttribute("data-inkset-group");
  container.insertBefore(group, previous ? previous.parentNode.nextSibling : container.firstChild);
  group.append(member);
}
