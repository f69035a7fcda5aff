import { skillsFromCore } from "./json.js";
import type { Handle, Reply } from "./native.js";
import type { Awaitable, Budget, Cancellable, InvokeOptions, ToolCallOptions } from "./options.js";
import type {
  Approval,
  Caller,
  Contents,
  DryRun,
  Effort,
  FileInfo,
  Hit,
  HookOutcome,
  JsonObject,
  Listing,
  OpenRequest,
  Rendered,
  Skill,
  ToolCheck,
} from "./types.js";

export interface Invocation extends Rendered {
  /** What to add to the conversation, in order. A fork has none. */
  messages: { role: "tool_result" | "user"; text: string }[];
  /** Present if the skill is for an agent of its own. */
  fork?: Fork;
}

export interface ToolAnswer {
  /** The tool's result, for the model. For a fork, run it and send what it returns. */
  text: string;
  invocation: Invocation | null;
}

type ListingOptions = Budget & { format?: "lines" | "xml" };

/** One conversation on a rack: the files that it touched, and the grants and hooks of its skills. */
export class Session {
  readonly id: string;
  /** @internal */
  readonly handle: Handle;

  /** @internal */
  constructor({ value, handle }: Reply<string>) {
    this.id = value;
    this.handle = handle;
  }

  /** Returns every skill, best first, whatever its status. */
  skills(): Skill[] {
    return this.handle.now("skills", {}, undefined, skillsFromCore).value;
  }

  skill(name: string): Skill | null {
    return this.handle.now<Skill | null>("skill", { name }).value;
  }

  /** Lists the skills that the model may invoke, for the system prompt. */
  listing(options: ListingOptions = {}): Listing {
    return this.handle.now<Listing>("listing", options).value;
  }

  /** Does as `listing`. Over the budget, the skills that fit this message keep their descriptions. */
  listingFor(message: string, options: ListingOptions & Cancellable = {}): Promise<Listing> {
    return this.handle.value("listing_for", { ...options, message });
  }

  /** Takes the user's new message. It ends the last turn's grants, removals and open requests. */
  beginTurn(message: string): void {
    this.handle.now("begin_turn", { message });
  }

  endTurn(): void {
    this.handle.now("end_turn");
  }

  /** Says that earlier skills' prompts have left the model's context, as after compaction. */
  forgetPrompts(): void {
    this.handle.now("forget_prompts");
  }

  search(query: string, options: { by?: Caller; limit?: number } & Cancellable = {}): Promise<Hit[]> {
    return this.handle.value("search", { ...options, query });
  }

  /** Returns the few skills that are worth showing the model beside this message. */
  suggest(message: string, options: Cancellable = {}): Promise<Hit[]> {
    return this.handle.value("suggest", { ...options, message });
  }

  /** Says that the model has read or written these files, and returns the skills that this makes active. */
  touch(files: string[], options: Cancellable = {}): Promise<Skill[]> {
    return this.handle.value("touch", { ...options, files });
  }

  /** Turns a skill into a prompt, running its embedded commands. Its grants and hooks then hold. */
  async invoke(name: string, args: string | string[] = "", options: InvokeOptions = {}): Promise<Invocation> {
    const { value, handle } = await this.handle.call<Invocation>("invoke", { ...options, name, args });
    return withFork(value, handle);
  }

  /** Says what `invoke` would do. It runs nothing, and asks nobody. */
  dryRun(name: string, args: string | string[] = "", options: InvokeOptions = {}): Promise<DryRun> {
    return this.handle.value("dry_run", { ...options, name, args });
  }

  /** Answers the model's call of one of the `skillTools`, with all its checks. */
  async callTool(tool: string, input: JsonObject, options: ToolCallOptions = {}): Promise<ToolAnswer> {
    const { value, handle } = await this.handle.call<ToolAnswer>("call_tool", { ...options, tool, input });
    return { ...value, invocation: value.invocation && withFork(value.invocation, handle) };
  }

  /** Says whether any other tool call may run. Run the `input` that comes back. */
  checkTool(tool: string, input: JsonObject, options: ToolCallOptions = {}): Promise<ToolCheck> {
    return this.handle.value("check_tool", { ...options, tool, input });
  }

  /** Runs the `PostToolUse` hooks for a call that has succeeded. */
  afterTool(tool: string, input: JsonObject, response: unknown, options: ToolCallOptions = {}): Promise<HookOutcome> {
    return this.handle.value("after_tool", { ...options, tool, input, response });
  }

  /** Runs the hooks for any other event, such as `Stop`. */
  fire(event: string, fields: JsonObject = {}, options: Cancellable = {}): Promise<HookOutcome> {
    return this.handle.value("fire", { ...options, event, fields });
  }

  /** Returns this turn's requests that wait for an answer, oldest first. */
  openRequests(): OpenRequest[] {
    return this.handle.now<OpenRequest[]>("open_requests").value;
  }

  /** Answers the open request with this id. It runs nothing: make the same call again. */
  answer(request: string, approval: Approval, options: Cancellable = {}): Promise<OpenRequest> {
    return this.handle.value("answer", { ...options, request, approval });
  }

  /** Returns the session as a string, for `Rack.restore`. It holds grants, so keep it where users cannot change it. */
  save(): string {
    return this.handle.now<string>("save").value;
  }

  /** Reads a skill without invoking it. Like `files` and `readFile`, this applies no rule. */
  contents(skill: string, options: Cancellable = {}): Promise<Contents> {
    return this.handle.value("contents", { ...options, skill });
  }

  files(skill: string, options: Cancellable = {}): Promise<FileInfo[]> {
    return this.handle.value("files", { ...options, skill });
  }

  async readFile(skill: string, path: string, options: Cancellable = {}): Promise<Uint8Array> {
    const bytes = await this.handle.value<string | { base64: string }>("read_file", { ...options, skill, path });
    return typeof bytes === "string" ? Buffer.from(bytes) : Buffer.from(bytes.base64, "base64");
  }
}

/** What a fork's agent is to do. */
export interface AgentTask {
  prompt: string;
  cwd: string;
  agentType: string | null;
  model: string | null;
  effort: Effort | null;
  allowedTools: string[];
  /** Variables for any process that the agent starts. */
  env: Record<string, string>;
}

/** Carries out a fork, and returns its last message. It asks `Fork.permit` before each tool call. */
export type Agent = (task: AgentTask, signal: AbortSignal) => Awaitable<string | { text: string; tokens?: number }>;

export interface ForkResult {
  text: string;
  tokens: number | null;
  notes: string[];
}

/** A rendered skill that waits for an agent. Its grants and hooks hold only inside it. */
export class Fork {
  readonly id: string;
  /** The type of agent that the skill names, such as `Explore`. */
  readonly agentType: string | null;
  /** Whether the conversation may go on while it runs. */
  readonly background: boolean;
  /** The session in which its agent invokes further skills. */
  readonly session: Session;
  readonly #handle: Handle;

  /** @internal */
  constructor(form: Fork, handle: Handle) {
    ({ id: this.id, agentType: this.agentType, background: this.background } = form);
    this.session = new Session(handle.now("session"));
    this.#handle = handle;
  }

  /** Runs it, once. The `deadline` is in seconds. */
  run(agent: Agent, options: { maxTokens?: number; deadline?: number } & Cancellable = {}): Promise<ForkResult> {
    return this.#handle.value("run", options, { agent });
  }

  /** Asks whether the agent may make a call. If there is no `refusal`, run the `input` that comes back. */
  permit(
    tool: string,
    input: JsonObject,
    options: ToolCallOptions = {},
  ): Promise<{ input: JsonObject; refusal: string | null }> {
    return this.#handle.value("permit", { ...options, tool, input });
  }

  async toolFinished(tool: string, input: JsonObject, response: unknown, options: ToolCallOptions = {}): Promise<void> {
    await this.#handle.call("tool_finished", { ...options, tool, input, response });
  }

  /** Reports the tokens used so far, which count against the budget, or a note for the user. */
  async progress(progress: { tokens?: number | undefined; note?: string }): Promise<void> {
    await this.#handle.call("progress", progress);
  }
}

function withFork(invocation: Invocation, handle: Handle): Invocation {
  return invocation.fork ? { ...invocation, fork: new Fork(invocation.fork, handle) } : invocation;
}
