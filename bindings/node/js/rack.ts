import { optionsForm } from "./json.js";
import { mountForm, sourceCallbacks } from "./mount.js";
import { type Callbacks, type Handle, releaseDir, root } from "./native.js";
import type { Cancellable, RackOptions, SessionOptions, Source, Watch } from "./options.js";
import { Session } from "./session.js";
import type { AuditEvent, Diagnostic, RackEvent, SourceInfo } from "./types.js";

/** One working directory's sources and their current skills. An open rack does not keep Node alive. */
export class Rack implements AsyncDisposable {
  readonly #handle: Handle;
  /** Keeps the callbacks of the sources that were added later. */
  readonly #added = new Map<string | undefined, Callbacks>();

  private constructor(handle: Handle) {
    this.#handle = handle;
  }

  /** Finds and reads the skills for this working directory. */
  static open(cwd = ".", options: RackOptions = {}): Promise<Rack> {
    return Rack.openIn(root, cwd, options);
  }

  /** @internal */
  static async openIn(parent: Handle, cwd: string, options: RackOptions): Promise<Rack> {
    const { sources = [], executor, hookHandler, audit } = options;
    const record = async (event: AuditEvent): Promise<void> => {
      try {
        await audit?.(event);
      } catch (error) {
        process.emitWarning(`skillrack's audit callback threw ${String(error)}`);
      }
    };
    const callbacks = { ...sourceCallbacks(sources), executor, hook_handler: hookHandler, audit: record };
    const args = { ...options, cwd, releaseDir, sources: sources.map(mountForm) };
    return new Rack((await parent.call("open", args, callbacks)).handle);
  }

  get cwd(): string {
    return this.#handle.now<string>("cwd").value;
  }

  /** Starts a conversation. */
  session(options: SessionOptions = {}): Session {
    return new Session(this.#handle.now("session", sessionForm(options), { approver: options.approver }));
  }

  /** Brings back what `Session.save` returned, under today's settings. It runs no command or hook. */
  async restore(saved: string, options: SessionOptions & Cancellable = {}): Promise<Session> {
    const args = { ...sessionForm(options), saved };
    return new Session(await this.#handle.call("restore", args, { approver: options.approver }));
  }

  sources(): SourceInfo[] {
    return this.#handle.now<SourceInfo[]>("sources").value;
  }

  /** Returns the faults of skills, sources and settings. */
  diagnostics(): Diagnostic[] {
    return this.#handle.now<Diagnostic[]>("diagnostics").value;
  }

  /** Gives the changes from now on, until the rack closes. Waiting for one keeps Node alive. */
  events(options: Cancellable = {}): AsyncIterableIterator<RackEvent> {
    return eventsOf(this.#handle.now("subscribe").handle, options);
  }

  /** Starts the sources that wait for a demand, and waits for those that load in the background. */
  async loadAll(options: Cancellable = {}): Promise<void> {
    await this.#handle.call("load_all", options);
  }

  /** Reads the settings and the sources again. */
  async reload(options: Cancellable = {}): Promise<void> {
    await this.#handle.call("reload", options);
  }

  /** Builds the search index now, and waits for the model if search is by meaning. */
  async prepareSearch(options: Cancellable = {}): Promise<void> {
    await this.#handle.call("prepare_search", options);
  }

  addSource(source: Source): Promise<void> {
    return this.#mount("add_source", source);
  }

  /** Swaps the source of the same name for this one, in one step. */
  replaceSource(source: Source): Promise<void> {
    return this.#mount("replace_source", source);
  }

  async removeSource(name: string): Promise<void> {
    await this.#handle.call("remove_source", { name });
    this.#added.delete(name);
  }

  async setPriority(name: string, priority: number): Promise<void> {
    await this.#handle.call("set_priority", { name, priority });
  }

  /** Says that a custom source's skills have changed. A rack that watches then lists it again. */
  sourceChanged(name: string): void {
    this.#handle.now("source_changed", { name });
  }

  /** Closes its sources, and ends its pending calls. Later calls fail with the kind `closed`. */
  async close(): Promise<void> {
    await this.#handle.call("close");
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #mount(method: string, source: Source): Promise<void> {
    const callbacks = sourceCallbacks([source]);
    await this.#handle.call(method, mountForm(source), callbacks);
    this.#added.set(source.name, callbacks);
  }
}

/** Lets many racks share their sources, so that a server reads a folder once for all its users. */
export class Pool implements AsyncDisposable {
  readonly #handle: Handle;

  constructor(options: { watch?: Watch } = {}) {
    this.#handle = root.now("pool", options).handle;
  }

  /** Does as `Rack.open`, in this pool. */
  open(cwd = ".", options: RackOptions = {}): Promise<Rack> {
    return Rack.openIn(this.#handle, cwd, options);
  }

  async close(): Promise<void> {
    await this.#handle.call("close");
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function sessionForm(options: SessionOptions): object {
  return { ...options, toolMappings: options.toolMappings?.map(optionsForm) };
}

async function* eventsOf(stream: Handle, options: Cancellable): AsyncIterableIterator<RackEvent> {
  for (;;) {
    const event = await stream.value<RackEvent | null>("next", options);
    if (!event) return;
    yield event;
  }
}
