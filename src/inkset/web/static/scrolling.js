// Follows the end of the conversation until the reader scrolls up.

import { byId } from "./dom.js";
import { shownTurns } from "./groups.js";

const scroller = byId("scroller");
const toEnd = document.querySelector("[data-do=latest]");
const NEAR = 24;
let following = true;
let lastTop = 0;
let lastHeight = 0;

export function follow(on = true) {
  following = on;
  if (toEnd.hidden !== on) toEnd.hidden = on;
}

export function goToEnd() {
  follow();
  lastHeight = scroller.scrollHeight;
  scroller.scrollTop = byId("turns").firstChild ? lastHeight : 0;
  lastTop = scroller.scrollTop;
}

/** Run `change`, and follow it at once: a scroll that waited for the frame would cause another. */
export function keepingUp(change) {
  const watched = () => following && !document.hidden;
  if (watched()) noticeScroll(); // the reader may have moved, and the event comes only with the frame
  change();
  if (watched() && scroller.scrollHeight !== lastHeight) goToEnd();
}

/** Run `change`, which adds turns above, without moving what the reader is looking at. */
export function holdingPlace(change) {
  const first = following ? null : shownTurns()[0];
  const top = first?.getBoundingClientRect().top;
  change();
  if (first?.isConnected && first !== shownTurns()[0]) {
    scroller.scrollTop += first.getBoundingClientRect().top - top;
  }
}

/** Call `load` whenever the reader is near the top and there are older turns. */
export function loadOlderOnScroll(load) {
  let loading = false;
  scroller.addEventListener("scroll", async () => {
    if (loading || following || scroller.scrollTop > 400 || !byId("older")) return;
    loading = true;
    await load().finally(() => (loading = false));
  });
}

function noticeScroll() {
  const top = scroller.scrollTop;
  if (top === lastTop) return;
  const gap = scroller.scrollHeight - scroller.clientHeight - top;
  // Content that shrinks also moves the page up, but leaves it at the end.
  if (top < lastTop && gap > 1) follow(false);
  else if (top > lastTop && gap < NEAR) follow();
  lastTop = top;
}

scroller.addEventListener("scroll", noticeScroll);
// A hidden page may have shrunk and grown again, which would look like a scroll up.
document.addEventListener("visibilitychange", () => following && goToEnd());

// Sizes also change with no patch: an image loads, a fold opens, the window narrows.
const sizes = new ResizeObserver(() => following && goToEnd());
sizes.observe(byId("column"));
sizes.observe(scroller);
