// The socket to the server. It comes back by itself, and the server then draws everything again.

const LONGEST_SILENCE = 40_000; // the server sends something every 15 seconds
const LONGEST_DELAY = 3000;
const LARGEST_MESSAGE = 16 << 20; // a server closes the socket on more
const UPLOAD_PIECE = 1 << 20;

/** The socket closed before the reply, so the action may or may not have been done. */
export class Lost extends Error {
  message = "The page is not connected. Try again when it is.";
}

export class Link {
  live = false;
  #socket;
  #timer;
  #heard;
  #failures = 0;
  #asked = []; // replies come in order
  #closed = false;

  /** `owner` has `address()`, `onUp()`, `onFrame(patches)` and `onDown(refusal)`. */
  constructor(owner) {
    this.owner = owner;
    this.#connect();
  }

  /** Resolves to the reply's text, or rejects with the server's reason. */
  ask(action) {
    return new Promise((resolve, reject) => {
      const message = JSON.stringify(action);
      if (new Blob([message]).size > LARGEST_MESSAGE) throw new Error("The text is over 16 MiB.");
      this.#send(message);
      this.#asked.push({ resolve, reject });
    });
  }

  /** Send the bytes that the next `attach` action names. */
  upload(bytes) {
    for (let start = 0; start < bytes.byteLength; start += UPLOAD_PIECE) {
      this.#send(bytes.slice(start, start + UPLOAD_PIECE));
    }
  }

  settle(problem, text) {
    const { resolve, reject } = this.#asked.shift();
    if (problem) reject(new Error(problem));
    else resolve(text);
  }

  restart() {
    this.#drop();
    this.owner.onDown();
    this.#connect();
  }

  close() {
    this.#closed = true;
    this.#drop();
  }

  #send(data) {
    if (!this.live) throw new Lost();
    this.#socket.send(data);
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.owner.address().href.replace("http", "ws")));
    socket.onmessage = ({ data }) => {
      const first = !this.live;
      [this.live, this.#heard] = [true, Date.now()];
      if (this.#heard - began > LONGEST_DELAY) this.#failures = 0;
      try {
        this.owner.onFrame(JSON.parse(data));
      } catch (error) {
        // Something else has changed the page, a translator perhaps, and edits no longer fit it.
        this.#recover();
        throw error;
      }
      if (first) this.owner.onUp();
    };
    socket.onclose = () => this.#recover();
    const began = (this.#heard = Date.now());
    this.#timer = setInterval(() => {
      if (Date.now() - this.#heard > LONGEST_SILENCE) this.restart();
    }, LONGEST_SILENCE / 8);
  }

  #drop() {
    clearInterval(this.#timer);
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.live = false;
    for (const { reject } of this.#asked.splice(0)) reject(new Lost());
  }

  async #recover() {
    const [socket, wasLive] = [this.#socket, this.live];
    this.#drop();
    const refusal = wasLive ? null : await this.#refusal();
    if (this.#closed || socket !== this.#socket) return;
    this.owner.onDown(refusal);
    const delay = Math.min(100 * 2 ** this.#failures++, LONGEST_DELAY);
    this.#timer = setTimeout(() => this.#connect(), delay * (0.5 + Math.random() / 2));
  }

  /** A browser hides why a socket was refused, but the same address tells `fetch`. */
  async #refusal() {
    try {
      const options = { credentials: "include", signal: AbortSignal.timeout(LONGEST_DELAY) };
      return (await (await fetch(this.owner.address(), options)).json()).error;
    } catch {
      return null;
    }
  }
}
