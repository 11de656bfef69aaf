// The draft, its attachments, and the prompts that the server has not confirmed yet.

import { byId, fromTemplate, newId, report } from "./dom.js";
import { Lost } from "./link.js";

const box = byId("draft");
const largestFile = Number(document.body.dataset.largestFile);

export class Composer {
  #files = [];
  #outbox = [];
  #uploaded = new Set(); // the keys of the files that this socket's server holds
  #work = Promise.resolve();
  #closed = false;

  /** Takes up what was kept under `key`. `onChange` hears when `sending` may have changed. */
  constructor(link, key, onChange) {
    Object.assign(this, { link, key, onChange });
    const kept = JSON.parse(sessionStorage.getItem(key)) ?? { draft: "", outbox: [] };
    box.value = kept.draft;
    // Files don't outlive a page, and a prompt must not go without them.
    for (const prompt of kept.outbox) {
      if (prompt.files.length) box.value = [prompt.text, box.value].filter(Boolean).join("\n");
      else this.#outbox.push(prompt);
    }
    this.#draw();
  }

  get sending() {
    return this.#outbox.length > 0;
  }

  /** Each prompt has its turn's id from the start, so repeating it on a new socket is safe. */
  resume() {
    this.#uploaded.clear();
    this.#inOrder(() => this.#flush());
  }

  sendDraft() {
    if (!box.value.trim() && !this.#files.length) return;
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
      const file = { key: newId(), data };
      this.#files.push(file);
      this.#inOrder(() => this.#upload(file));
    }
    this.#changed();
  }

  detach(key) {
    this.#files = this.#files.filter((file) => file.key !== key);
    this.#changed();
    this.#inOrder(() => this.link.ask({ do: "detach", files: [key] }));
  }

  keep(key = this.key) {
    byId("send").disabled = !box.value.trim() && !this.#files.length;
    sessionStorage.removeItem(this.key);
    this.key = key;
    try {
      if (box.value || this.sending) {
        sessionStorage.setItem(key, JSON.stringify({ draft: box.value, outbox: this.#outbox }));
      }
    } catch {
      report("This draft is too long to survive a reload.");
    }
  }

  close() {
    this.#closed = true;
  }

  #inOrder(step) {
    this.#work = this.#work.then(step).catch((error) => {
      if (!(error instanceof Lost)) report(error.message);
    });
  }

  async #upload(file) {
    if (this.#uploaded.has(file.key)) return;
    try {
      // One byte over the limit is all that the server needs to refuse it.
      this.link.upload(await file.data.slice(0, largestFile + 1).arrayBuffer());
      await this.link.ask({ do: "attach", value: file.data.name, files: [file.key] });
      this.#uploaded.add(file.key);
    } catch (error) {
      if (!(error instanceof Lost)) file.refused = true;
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
        if (!(error instanceof Lost)) this.#takeBack();
        throw error;
      }
      this.#outbox.shift();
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
    this.#files = this.#files.filter(({ refused }) => !refused);
    this.#draw();
    this.onChange();
  }

  #draw() {
    byId("attachments").replaceChildren(...this.#files.map((file) => this.#chip(file)));
    byId("outbox").replaceChildren(...this.#outbox.map(bubble));
    this.keep();
  }

  #chip({ key, data }) {
    const chip = fromTemplate("chip");
    chip.ariaBusy = !this.#uploaded.has(key);
    chip.firstChild.textContent = data.name;
    Object.assign(chip.lastChild, { value: key, ariaLabel: `Remove ${data.name}` });
    return chip;
  }
}

function bubble({ text }) {
  const prompt = fromTemplate("unsent");
  prompt.querySelector("p").textContent = text;
  return prompt;
}
