// Follows the end of the conversation until the reader scrolls up.

import { byId } from "./dom.js";

const scroller = byId("scroller");
const toEnd = document.querySelector("[data-do=latest]");
const NEAR = 24;
let following = true;
let lastTop = 0;

export function follow(on = true) {
  following = on;
  if (toEnd.hidden !== on) toEnd.hidden = on;
}

export function goToEnd() {
  follow();
  scroller.scrollTop = byId("turns").firstChild ? scroller.scrollHeight : 0;
  lastTop = scroller.scrollTop;
}

/** Run `change`, which adds turns above, without moving what the reader is looking at. */
export function holdingPlace(change) {
  const first = following ? null : byId("turns").firstChild;
  const top = first?.getBoundingClientRect().top;
  change();
  if (first?.isConnected && first.previousSibling) {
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

scroller.addEventListener("scroll", () => {
  const top = scroller.scrollTop;
  const gap = scroller.scrollHeight - scroller.clientHeight - top;
  // Content that shrinks also moves the page up, but leaves it at the end.
  if (top < lastTop && gap > 1) follow(false);
  else if (top > lastTop && gap < NEAR) follow();
  lastTop = top;
});

// This runs after layout and only when a line is added, so following forces no layout.
const sizes = new ResizeObserver(() => following && goToEnd());
sizes.observe(byId("column"));
sizes.observe(scroller);
