// Calls into the native module, and answers its callbacks. `src/lib.rs` is the other half.

import { AsyncResource } from "node:async_hooks";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { SkillrackError } from "./error.js";
import { fromCore, optionsForm, toCore } from "./json.js";

/** The folder with the native module, the program and the source libraries. */
export const releaseDir = fileURLToPath(new URL("../native", import.meta.url));

/** The core has checked the request, so each callback names the type that it expects. */
export type Callback = (request: never, signal: AbortSignal) => unknown;
export type Callbacks = Record<string, Callback | undefined>;

interface Message {
  kind: "done" | "failed" | "callback" | "cancel" | "release";
  id: number;
  json: string;
  object?: object;
  host: number;
  name: string;
}

interface Bridge {
  root(): object;
  callNow(object: object, method: string, args: string, host: number | undefined): Message;
  call(object: object, method: string, args: string, host: number | undefined, id: number): object;
  cancel(call: object): void;
  answer(id: number, hasThrown: boolean, text: string): void;
  stop(): void;
}

/** Held weakly, since a callback often refers to the session that owns it, and neither could then be freed. */
const hosts = new Map<number, WeakRef<Callbacks>>();
const pendingCalls = new Map<number, (message: Message) => void>();
const runningCallbacks = new Map<number, AbortController>();
/** Keeps Node alive while a call is pending, and only then. */
const keepAlive = setInterval(() => {}, 2 ** 31 - 1).unref();
let lastId = 0;

const native = createRequire(import.meta.url)(join(releaseDir, "skillrack.node")) as {
  Bridge: new (receive: (message: Message) => void) => Bridge;
};
const bridge = new native.Bridge(receive);
process.once("exit", () => bridge.stop());

function nextId(): number {
  lastId = (lastId + 1) >>> 0;
  return lastId;
}

function receive(message: Message): void {
  if (message.kind === "callback") void runCallback(message);
  else if (message.kind === "cancel") runningCallbacks.get(message.id)?.abort();
  else if (message.kind === "release") hosts.delete(message.id);
  else pendingCalls.get(message.id)?.(message);
}

async function runCallback({ id, host, name, json }: Message): Promise<void> {
  const controller = new AbortController();
  runningCallbacks.set(id, controller);
  try {
    const callback = hosts.get(host)?.deref()?.[name];
    if (!callback) throw new Error("it was not given, or its owner is gone");
    bridge.answer(id, false, toCore(await callback(fromCore<never>(json), controller.signal)));
  } catch (error) {
    bridge.answer(id, true, error instanceof Error ? `${error.name}: ${error.message}` : "something that is no Error");
  } finally {
    runningCallbacks.delete(id);
  }
}

/** Has the callbacks run in today's async context, such as an `AsyncLocalStorage`. The caller keeps them alive. */
function register(callbacks: Callbacks | undefined): number | undefined {
  if (!callbacks) return undefined;
  for (const [name, callback] of Object.entries(callbacks)) {
    if (typeof callback === "function") callbacks[name] = AsyncResource.bind(callback as () => unknown);
  }
  const id = nextId();
  hosts.set(id, new WeakRef(callbacks));
  return id;
}

/** A rack, a session, a pool, a fork or a stream of events in the core. */
export class Handle {
  readonly #object: object;
  /** What its callbacks belong to, which must live as long as it does. */
  readonly #kept: unknown[];

  constructor(object: object, kept: unknown[]) {
    this.#object = object;
    this.#kept = kept;
  }

  /** Calls a method that never waits. */
  now<T>(method: string, args: object = {}, callbacks?: Callbacks, read = fromCore<T>): Reply<T> {
    const message = bridge.callNow(this.#object, method, toCore(optionsForm(args)), register(callbacks));
    return this.#reply(message, callbacks, read);
  }

  /** Calls a method that may wait. The `signal` among its arguments cancels it. */
  async call<T>(method: string, options: object = {}, callbacks?: Callbacks): Promise<Reply<T>> {
    const { signal, ...args } = options as { signal?: AbortSignal };
    if (signal?.aborted) throw new SkillrackError({ kind: "cancelled", message: "the call was cancelled" });
    const id = nextId();
    const call = bridge.call(this.#object, method, toCore(optionsForm(args)), register(callbacks), id);
    const cancel = (): void => bridge.cancel(call);
    try {
      const outcome = new Promise<Message>((resolve) => pendingCalls.set(id, resolve));
      keepAlive.ref();
      signal?.addEventListener("abort", cancel);
      return this.#reply(await outcome, callbacks);
    } finally {
      pendingCalls.delete(id);
      if (pendingCalls.size === 0) keepAlive.unref();
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** Does as `call`, for a method that makes no object. */
  async value<T>(method: string, options: object = {}, callbacks?: Callbacks): Promise<T> {
    return (await this.call<T>(method, options, callbacks)).value;
  }

  #reply<T>({ kind, json, object }: Message, callbacks: Callbacks | undefined, read = fromCore<T>): Reply<T> {
    if (kind === "failed") throw new SkillrackError(fromCore(json));
    return { value: read(json), handle: (object && new Handle(object, [this, this.#kept, callbacks])) as Handle };
  }
}

/** Opens racks and pools. */
export const root = new Handle(bridge.root(), []);

export interface Reply<T> {
  value: T;
  /** Only a method that makes an object gives one. */
  handle: Handle;
}
