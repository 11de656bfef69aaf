// The draft, its attachments, and the prompts that the server has not confirmed yet.

import { byId, fromTemplate, newId, report } from "./dom.js";
import { forgetFile, keepFile, keptFile } from "./files.js";
import { Lost } from "./link.js";

const box = byId("draft");
const largestFile = Number(document.body.dataset.largestFile);

export class Composer {
  #files; // each has a name, and the key to its bytes
  #outbox;
  #uploaded = new Set(); // the keys of the files that this socket's server holds
  #work = Promise.resolve();
  #closed = false;

  /** Takes up what was kept under `key`. `onChange` hears when `sending` may have changed. */
  constructor(link, key, onChange) {
    Object.assign(this, { link, key, onChange });
    const { draft = "", files = [], outbox = [] } = JSON.parse(sessionStorage.getItem(key)) ?? {};
    [box.value, this.#files, this.#outbox] = [draft, files, outbox];
    this.#draw();
  }

  get sending() {
    return this.#outbox.length > 0;
  }

  /** Each prompt has its turn's id from the start, so repeating it on a new socket is safe. */
  resume() {
    this.#uploaded.clear();
    this.#inOrder(() => this.#flush());
    for (const file of this.#files) this.#inOrder(() => this.#upload(file));
  }

  sendDraft() {
    const [text, files] = [box.value, this.#files];
    [box.value, this.#files] = ["", []];
    this.say(text, files);
  }

  say(text, files = []) {
    this.#outbox.push({ turn: newId(), text, files });
    this.#changed();
    this.#inOrder(() => this.#flush());
  }

  attach(chosen) {
    for (const data of chosen) {
      // One byte over the limit is all that the server needs to refuse it.
      const file = { name: data.name, key: keepFile(data.slice(0, largestFile + 1)) };
      this.#files.push(file);
      this.#inOrder(() => this.#upload(file));
    }
    this.#changed();
  }

  detach(key) {
    this.#files = this.#files.filter((file) => file.key !== key);
    this.#changed();
    this.#inOrder(() => {
      forgetFile(key);
      return this.link.ask({ do: "detach", files: [key] });
    });
  }

  discardDraft() {
    box.value = "";
    for (const { key } of this.#files.splice(0)) forgetFile(key);
    this.#changed();
  }

  keep(key = this.key) {
    byId("send").disabled = !box.value.trim() && !this.#files.length;
    sessionStorage.removeItem(this.key);
    this.key = key;
    try {
      const kept = { draft: box.value, files: this.#files, outbox: this.#outbox };
      if (box.value || this.#files.length || this.sending) sessionStorage.setItem(key, JSON.stringify(kept));
    } catch {
      report("This draft is too long to survive a reload.");
    }
  }

  close() {
    this.#closed = true;
  }

  #inOrder(step) {
    this.#work = this.#work.then(step).catch((error) => {
      if (!(error instanceof Lost || this.#closed)) report(error.message);
    });
  }

  async #upload(file) {
    if (file.refused) throw new Error(file.refused);
    if (this.#uploaded.has(file.key)) return;
    try {
      this.link.upload(await bytesOf(file));
      await this.link.ask({ do: "attach", value: file.name, files: [file.key] });
      this.#uploaded.add(file.key);
    } catch (error) {
      if (!(error instanceof Lost)) file.refused = error.message;
      throw error;
    } finally {
      this.#changed();
    }
  }

  async #flush() {
    while (this.sending) {
      const { turn, text, files } = this.#outbox[0];
      try {
        for (const file of files) await this.#upload(file);
        await this.link.ask({ do: "say", turn, value: text, files: files.map(({ key }) => key) });
      } catch (error) {
        if (!(error instanceof Lost || this.#closed)) this.#takeBack();
        throw error;
      }
      this.#outbox.shift();
      for (const { key } of files) forgetFile(key);
      this.#changed();
    }
  }

  #takeBack() {
    const prompts = this.#outbox.splice(0);
    box.value = [...prompts.map(({ text }) => text), box.value].filter(Boolean).join("\n");
    this.#files.unshift(...prompts.flatMap(({ files }) => files));
    this.#changed();
  }

  #changed() {
    if (this.#closed) return;
    for (const { key, refused } of this.#files) if (refused) forgetFile(key);
    this.#files = this.#files.filter(({ refused }) => !refused);
    this.#draw();
    this.onChange();
  }

  #draw() {
    byId("attachments").replaceChildren(...this.#files.map((file) => this.#chip(file)));
    byId("outbox").replaceChildren(...this.#outbox.map(bubble));
    byId("opening").classList.toggle("sending", this.sending);
    this.keep();
  }

  #chip({ key, name }) {
    const chip = fromTemplate("chip");
    chip.ariaBusy = !this.#uploaded.has(key);
    chip.firstChild.textContent = name;
    Object.assign(chip.lastChild, { value: key, ariaLabel: `Remove ${name}` });
    return chip;
  }
}

async function bytesOf({ key, name }) {
  try {
    return await (await keptFile(key)).arrayBuffer();
  } catch {
    throw new Error(`${name} can't be read. Attach it again.`);
  }
}

function bubble({ text }) {
  const prompt = fromTemplate("unsent");
  prompt.querySelector("p").textContent = text;
  return prompt;
}
