// One conversation on the page: its address, its socket, its draft and its status.

import { noticeArtifacts, showArtifact } from "./artifacts.js";
import { Composer } from "./composer.js";
import { byId, newId } from "./dom.js";
import { shownTurns } from "./groups.js";
import { Link } from "./link.js";
import { patches } from "./patches.js";
import { follow, goToEnd, holdingPlace, keepingUp } from "./scrolling.js";

const CONVERSATION = /c\/([^/]+)$/;
const home = location.pathname.replace(CONVERSATION, "");
const status = byId("status");
const labels = JSON.parse(status.dataset.labels);

export let visit;

/** Show what the address names. With `path`, which is relative to the page's home, go there. */
export function go(path) {
  if (path !== undefined) history.pushState(null, "", location.origin + home + path);
  visit?.close();
  visit = new Visit();
}

class Visit {
  #state = null; // what the server last said
  #down = labels.connecting;

  constructor() {
    const named = location.pathname.slice(home.length).match(CONVERSATION)?.[1];
    this.id = named ?? newId();
    this.turn = new URLSearchParams(location.search).get("turn") ?? "";
    this.link = new Link(this);
    this.composer = new Composer(this.link, home + (named ?? ""), () => this.#showStatus());
    this.#showStatus();
    goToEnd();
  }

  /** Put the conversation in the address, with a turn of the branch unless it is the newest. */
  remember(turn = "") {
    this.turn = turn;
    const query = turn && `?turn=${turn}`;
    history.replaceState(null, "", `${location.origin}${home}c/${this.id}${query}`);
    this.composer.keep(home + this.id);
  }

  close() {
    this.link.close();
    this.composer.close();
    showArtifact(null);
    for (const id of ["turns", "opening", "heading", "stop", "meter", "badges", "problem"]) {
      byId(id).replaceChildren();
    }
  }

  address() {
    const query = {
      turn: this.turn,
      shown: shownTurns().length,
      q: byId("search").value,
      listed: byId("conversations").querySelectorAll("a").length,
    };
    return new URL(`page/socket/${this.id}?${new URLSearchParams(query)}`, document.baseURI);
  }

  onFrame(frame) {
    const apply = () => frame.forEach(([name, ...values]) => this.#apply(name, values));
    keepingUp(() => {
      if (frame[0]?.[1] === "turns") holdingPlace(apply);
      else apply();
      if (frame.some(([name]) => name === "fill")) noticeArtifacts();
    });
  }

  onUp() {
    if (this.#down === labels.connecting) this.#showNamedTurn();
    this.#down = null;
    this.#showStatus();
    byId("signing-in").close();
    byId("events").replaceChildren();
    this.composer.resume();
    if (document.body.dataset.log) this.link.ask({ do: "log", value: "open" }).catch(() => {});
  }

  onDown(refusal) {
    this.#down = this.#state?.offline ?? labels.reconnecting;
    if (refusal && refusal.code !== "shutting_down") {
      const [text, tone] = labels.disconnected;
      const stranger = refusal.code === "unidentified";
      this.#down = [`${text}. ${stranger ? "Sign in to go on." : refusal.message}`, tone];
      if (stranger) askForToken();
    }
    this.#showStatus();
  }

  #apply(name, values) {
    if (name === "reply") return this.link.settle(...values);
    if (name !== "state") return patches[name](...values);
    [this.#state] = values;
    document.title = this.#state.title;
    this.#showStatus();
  }

  #showStatus() {
    const told = this.#state?.status ?? labels.connecting;
    const sending = this.composer.sending && told[1] !== "busy";
    [status.textContent, status.dataset.tone] = this.#down ?? (sending ? labels.sending : told);
  }

  #showNamedTurn() {
    const turn = shownTurns().slice(0, -1).find(({ dataset }) => dataset.turn === this.turn);
    if (!turn) return;
    follow(false);
    turn.scrollIntoView();
  }
}

function askForToken() {
  const dialog = byId("signing-in");
  for (const id of ["turns", "conversations", "heading", "user", "events", "problem"]) {
    byId(id).replaceChildren();
  }
  if (dialog.dataset.tokens && !dialog.open) dialog.showModal();
}
