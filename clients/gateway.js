// A client of Skyloom's gateway. It reconnects, resends its calls and recovers its pushes. See docs/gateway.md.

const VERSION = 1;
const MAX_OPEN_CALLS = 32;
const MAX_ARGUMENTS = 32;
const MAX_JSON_LEVELS = 64;
// For a login. It grows, since a slow gateway is better than none.
const FIRST_LOGIN_MS = 5000;
const LONGEST_LOGIN_MS = 20000;
const LONGEST_PAUSE_MS = 500;
// A connection that ends sooner than this counts as a failure, so that such are not made in a tight loop.
const SOUND_MS = 1000;
const CALLBACKS = ["onPush", "onReload", "onDropped", "onConnect", "onDisconnect", "onClose"];

/**
 * @typedef {object} Options
 * @property {string[]} addresses `ws://` or `wss://`
 * @property {unknown} [credentials] a value, or a function that gives one or a promise of one
 * @property {number} [timeoutMs] for `connect`, for each call, and for the credentials; 60,000 by default
 * @property {(name: string, ...values: any[]) => void} [onPush] may run before `connect` has resolved
 * @property {() => void} [onReload] pushes are lost, so fetch the state again
 * @property {(method: string, code: string, text: string) => void} [onDropped] an event did not run
 * @property {(resumed: boolean) => void} [onConnect]
 * @property {(text: string) => void} [onDisconnect]
 * @property {(code: string, text: string) => void} [onClose] the gateway has ended the session
 */

/**
 * @typedef {object} Wait for `connect` or for a call
 * @property {(value: any) => void} resolve
 * @property {(error: Error) => void} reject
 * @property {number} timer
 * @property {string} [tail] a call's JSON, from its method on
 * @property {boolean} [wasSent]
 */

/** @param {string} code @param {string} text */
function failure(code, text) {
  return Object.assign(new Error(text), { code });
}

/** JSON that the gateway can read, since it ends the session for any other. @param {unknown[]} items */
function encode(items) {
  const levels = new Map();
  const text = JSON.stringify(items, function (_, value) {
    if (typeof value !== "object" || value === null) return value;
    levels.set(value, (levels.get(this) ?? 0) + 1);
    if (levels.get(value) > MAX_JSON_LEVELS) throw new Error("it is nested too deeply");
    return value;
  });
  // Only half of a surrogate pair is written as such an escape, in a key or in a value.
  return text.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length === 2 ? escape : "\uFFFD"));
}

function randomSession() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

class Client {
  /** @type {number | string | undefined} the entity's */
  id;

  #options;
  #session = randomSession();
  #attempt = 0;
  #failures = 0;
  #problem = "no gateway has answered";
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {number | undefined} when the socket's `welcome` came */
  #welcomedAt;
  /** For the gateway's silence, or for the pause before the next attempt. */
  #timer = 0;
  /** @type {string | undefined} */
  #stream;
  #seen = 0;
  #limits = { heartbeat_ms: 0, max_message_bytes: 0 };
  /** @type {Map<number, Wait>} those that are unanswered, in order */
  #calls = new Map();
  #lastId = 0;
  /** The last id that this connection has carried. */
  #sent = 0;
  /** @type {Wait | undefined} */
  #connecting;
  /** @type {string | undefined} why the session is over */
  #ending;

  /** @param {Options} options @param {Wait["resolve"]} resolve @param {Wait["reject"]} reject */
  constructor(options, resolve, reject) {
    this.#options = { ...options, timeoutMs: options.timeoutMs ?? 60000 };
    const giveUp = () => this.#end("failed", `cannot log in: ${this.#problem}`);
    this.#connecting = { resolve, reject, timer: setTimeout(giveUp, this.#options.timeoutMs) };
    this.#dial();
  }

  /**
   * Runs a command or a query, and gives its first result. It throws an Error with a `code`.
   * @param {string} method @param {...unknown} values
   */
  async call(method, ...values) {
    return (await this.callAll(method, ...values))[0];
  }

  /** @param {string} method @param {...unknown} values @returns {Promise<any[]>} all the results */
  callAll(method, ...values) {
    return new Promise((resolve, reject) => {
      const id = this.#lastId + 1;
      const tail = this.#encodeTail(`["call",${id},${id},`.length, method, values);
      if (this.#ending !== undefined) throw failure("failed", `the session has ended: ${this.#ending}`);
      const timer = setTimeout(() => this.#abandon(id, "no answer has come in time"), this.#options.timeoutMs);
      this.#lastId = id;
      this.#calls.set(id, { resolve, reject, timer, tail });
      this.#sendCalls();
    });
  }

  /**
   * Sends an event, which is never resent. Gives false if there is no connection now, or it is invalid.
   * @param {string} method @param {...unknown} values
   */
  send(method, ...values) {
    const head = '["send",';
    try {
      return this.#write(head + this.#encodeTail(head.length, method, values));
    } catch (error) {
      this.#dropped(method, "invalid", error.message);
      return false;
    }
  }

  /** Cuts the connection, and makes another. */
  reconnect() {
    if (this.#ending !== undefined) return;
    this.#failures = 0;
    this.#retry("closed by this side");
  }

  /** Ends the session. */
  close() {
    this.#end("failed", "it has been closed");
  }

  // ---- Calls ----

  /** @param {number} headBytes what will come before the method @param {string} method @param {unknown[]} values */
  #encodeTail(headBytes, method, values) {
    if (typeof method !== "string") throw failure("invalid", `a method's name is a string, not ${typeof method}`);
    if (values.length > MAX_ARGUMENTS) throw failure("invalid", `it has over ${MAX_ARGUMENTS} arguments`);
    let tail;
    try {
      tail = encode([method, ...values]).slice(1);
    } catch (error) {
      throw failure("invalid", error.message);
    }
    const limit = this.#limits.max_message_bytes;
    if (headBytes + new TextEncoder().encode(tail).length <= limit) return tail;
    throw failure("invalid", `it takes over the gateway's ${limit} bytes`);
  }

  /** Sends the calls that this connection has not carried, as far as the protocol lets it. */
  #sendCalls() {
    let answered;
    for (const [id, call] of this.#calls) {
      answered ??= id - 1;
      if (id <= this.#sent) continue;
      if (id > answered + MAX_OPEN_CALLS || !this.#write(`["call",${id},${answered},${call.tail}`)) return;
      call.wasSent = true;
      this.#sent = id;
    }
  }

  /** @param {number} id */
  #takeCall(id) {
    const call = this.#calls.get(id);
    clearTimeout(call?.timer);
    this.#calls.delete(id);
    this.#sendCalls();
    return call;
  }

  /** @param {number} id @param {string} text */
  #abandon(id, text) {
    const call = this.#takeCall(id);
    call?.reject(failure(call.wasSent ? "unknown" : "failed", text));
  }

  // ---- Connections ----

  /** @param {string} text */
  #write(text) {
    if (this.#welcomedAt === undefined || this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(text);
    return true;
  }

  /** A callback's error is reported as uncaught, and leaves the client in order. @param {string} name */
  #tell(name, ...values) {
    const callback = this.#options[name];
    if (callback) queueMicrotask(() => callback(...values));
  }

  /** @param {string} method @param {string} code @param {string} text */
  #dropped(method, code, text) {
    if (this.#options.onDropped) this.#tell("onDropped", method, code, text);
    else console.warn(`gateway client: the event ${method} was dropped, as ${code}: ${text}`);
  }

  /** @param {number} ms @param {string} [problem] */
  #allowSilence(ms, problem = "the gateway is silent") {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#retry(problem), ms);
  }

  async #dial() {
    const { addresses, credentials, timeoutMs } = this.#options;
    const attempt = ++this.#attempt;
    const isCurrent = () => attempt === this.#attempt && this.#ending === undefined;
    this.#allowSilence(timeoutMs, "the credentials have not come");
    try {
      const given = typeof credentials === "function" ? await credentials() : credentials;
      if (!isCurrent()) return;
      const resumption = this.#stream === undefined ? [] : [this.#stream, this.#seen];
      const login = encode(["login", VERSION, given, this.#session, attempt, ...resumption]);
      const socket = new WebSocket(addresses[(attempt - 1) % addresses.length]);
      socket.onopen = () => socket.send(login);
      socket.onmessage = (event) => this.#hear(...JSON.parse(event.data));
      socket.onclose = () => this.#retry("the connection is closed");
      this.#socket = socket;
      this.#allowSilence(Math.min(FIRST_LOGIN_MS * (this.#failures + 1), LONGEST_LOGIN_MS));
    } catch (error) {
      if (isCurrent()) this.#retry(String(error));
    }
  }

  /** @param {string} kind @param {...any} items */
  #hear(kind, ...items) {
    if (kind === "bye") return items[0] === "retry" ? this.#retry(items[1]) : this.#dismissed(items[0], items[1]);
    if (kind === "welcome") this.#welcome(items);
    if (this.#welcomedAt === undefined) return;
    this.#allowSilence(2 * this.#limits.heartbeat_ms);
    if (kind === "reply") {
      this.#takeCall(items[0])?.resolve(items.slice(1));
    } else if (kind === "error") {
      this.#takeCall(items[0])?.reject(failure(items[1], items[2]));
    } else if (kind === "push") {
      this.#seen = items[0];
      this.#tell("onPush", ...items.slice(1));
    } else if (kind === "reload") {
      [this.#stream, this.#seen] = items;
      this.#tell("onReload");
    } else if (kind === "dropped") {
      this.#dropped(items[0], items[1], items[2]);
    } else if (kind === "ping") {
      this.#write(`["pong",${this.#seen}]`);
    }
  }

  /** @param {any[]} items */
  #welcome(items) {
    this.#tell("onConnect", this.#stream !== undefined);
    [this.id, this.#stream, this.#seen, this.#limits] = items;
    this.#welcomedAt = performance.now();
    this.#sent = 0;
    this.#takeConnecting()?.resolve(this);
    this.#sendCalls();
  }

  #takeConnecting() {
    const connecting = this.#connecting;
    clearTimeout(connecting?.timer);
    this.#connecting = undefined;
    return connecting;
  }

  #hangUp() {
    const socket = this.#socket;
    clearTimeout(this.#timer);
    this.#socket = this.#welcomedAt = undefined;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  /** @param {string} text */
  #retry(text) {
    if (this.#welcomedAt !== undefined) {
      if (performance.now() - this.#welcomedAt >= SOUND_MS) this.#failures = 0;
      this.#tell("onDisconnect", text);
    }
    this.#hangUp();
    this.#problem = text;
    if (++this.#failures === 1) return void this.#dial();
    const pause = Math.random() * Math.min(50 * 2 ** this.#failures, LONGEST_PAUSE_MS);
    this.#timer = setTimeout(() => this.#dial(), pause);
  }

  /** @param {string} code @param {string} text */
  #dismissed(code, text) {
    if (this.#welcomedAt !== undefined) this.#tell("onDisconnect", text);
    if (!this.#connecting) this.#tell("onClose", code, text);
    this.#end(code, text);
  }

  /** @param {string} code @param {string} text */
  #end(code, text) {
    this.#ending ??= text;
    this.#hangUp();
    for (const id of [...this.#calls.keys()]) this.#abandon(id, `the session has ended: ${text}`);
    this.#takeConnecting()?.reject(failure(code, text));
  }
}

/** @param {Options} options */
function checkOptions(options) {
  for (const [name, value] of Object.entries(options)) {
    if (CALLBACKS.includes(name)) {
      if (value !== undefined && typeof value !== "function") throw new TypeError(`${name} must be a function`);
    } else if (!["addresses", "credentials", "timeoutMs"].includes(name)) {
      throw new TypeError(`a client has no option ${name}`);
    }
  }
  const { addresses, timeoutMs = 1 } = options;
  if (!Array.isArray(addresses) || !addresses.length || !addresses.every((address) => /^wss?:\/\/./.test(address))) {
    throw new TypeError("addresses must list at least one gateway, each as ws:// or wss://");
  }
  if (!(timeoutMs > 0 && timeoutMs <= 86400000)) throw new TypeError("timeoutMs must be above 0, and at most 86400000");
}

/**
 * Gives the client once it has logged in. If it cannot, that is an Error with a `code`.
 * @param {Options} options
 * @returns {Promise<Client>}
 */
export function connect(options) {
  return new Promise((resolve, reject) => {
    checkOptions(options);
    new Client(options, resolve, reject);
  });
}
