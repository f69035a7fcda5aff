// What a host chooses, and the callbacks that it may write.

import type { Approval, ApprovalRequest, AuditEvent, Caller, Effort, JsonObject, Trust, Verdict } from "./types.js";

export type Awaitable<T> = T | PromiseLike<T>;
export type Bytes = string | Uint8Array;
export type Watch = "off" | "events" | "poll";
/** When a source is first read: before the rack opens, just after, or once a name is not found. */
export type Start = "eager" | "background" | "on_demand";

export interface Cancellable {
  /** Ends the call, with its processes and callbacks. The call rejects with the kind `cancelled`. */
  signal?: AbortSignal | undefined;
}

export interface RackOptions extends Cancellable {
  /** Whether to read the managed, user, project, plugin, bundled and MCP skills. The default is true. */
  standardSources?: boolean;
  /** Leaves out the skills that would be found without being named, as `--bare` does. */
  bare?: boolean;
  /** Trusts the project, so that its skills' commands, grants and hooks work. */
  trust?: boolean;
  /** The folder of managed settings and skills, in place of the platform's. */
  managedDir?: string | null | undefined;
  /** Variables, such as `HOME`, on top of the process's. */
  env?: Record<string, string>;
  /** If false, neither skillrack nor the commands that it runs get the process's variables. */
  inheritEnv?: boolean;
  /** Folders that hold skills. */
  skillsDirs?: string[];
  /** Further working directories. */
  addDirs?: string[];
  pluginDirs?: string[];
  mcpConfigs?: string[];
  /** MCP servers by name, each written as in `.mcp.json`. */
  mcpServers?: Record<string, JsonObject>;
  mcpStart?: Start;
  sources?: Source[];
  /** The names of sources to leave out. */
  without?: string[];
  /** Permission rules, such as `Bash(git status)`. */
  allow?: string[];
  deny?: string[];
  /** How to notice edits. The default is off. */
  watch?: Watch;
  /** Feature flags, which skills name in `metadata.flag`. */
  flags?: Record<string, boolean>;
  /** Confines embedded commands and skills' hooks. */
  sandbox?: boolean | Sandbox;
  /** Runs each vendor's library in a process of its own. */
  isolated?: boolean;
  /** Also ranks searches by meaning. The default model is downloaded once. */
  semantic?: boolean;
  /** The folder of an embedding model, in place of the default. */
  model?: string;
  /** Keeps the search index on disk, the skills' words included. */
  searchCache?: boolean;
  /** Leaves the files of skills that have no folder on disk when the rack closes. */
  keepExtractedFiles?: boolean;
  /** Runs embedded commands and command hooks, such as in a container of yours. */
  executor?: (command: Command, signal: AbortSignal) => Awaitable<Output>;
  /** Runs `http`, `mcp_tool`, `prompt` and `agent` hooks, and returns what a command hook would print. */
  hookHandler?: (hook: HookCall, signal: AbortSignal) => Awaitable<JsonObject | undefined>;
  /** Gets each audit event, in order. What it throws becomes a process warning. */
  audit?: (event: AuditEvent) => unknown;
}

export interface Sandbox {
  /** Where commands may work: in the project, or only in the skill's own folders. */
  scope?: "project" | "own_folders";
  /** Further folders that they may read, or write. */
  read?: string[];
  write?: string[];
  env?: Record<string, string>;
}

export interface Command {
  /** The program and its arguments. */
  argv: string[];
  /** The shell and its script, if `argv` runs one. */
  shell: "bash" | "sh" | "pwsh" | null;
  script: string | null;
  cwd: string;
  env: Record<string, string>;
  /** Whether it also gets the variables of this process. */
  inheritEnv: boolean;
  stdin: string | null;
  /** In seconds. The signal is aborted after this long. */
  timeout: number;
  mergeStderr: boolean;
}

export interface Output {
  status: number;
  stdout?: Bytes;
  stderr?: Bytes;
}

export interface HookCall {
  event: string;
  type: string;
  /** The hook as it was written. */
  config: JsonObject;
  input: JsonObject;
}

/** A source to mount: a vendor's library, skills given in code, or a source written in JavaScript. */
export type Source = SourceOptions &
  (
    | { library: string; name?: string; options?: JsonObject; sha256?: string; isolated?: boolean; memoryLimit?: number }
    | { name: string; skills: HostSkill[] }
    | { name: string; custom: CustomSource }
  );

export interface SourceOptions {
  /** Of two skills with one name, that of the higher priority wins. */
  priority?: number;
  /** The default is local for skills given in code, and otherwise remote. */
  trust?: Trust;
  /** A skill that loses its name stays available with this prefix. */
  qualifyClashes?: string;
  start?: Start;
  /** The seconds that one call to the source may take. */
  deadline?: number;
  /** While it has no listing, the skills that it might shadow are refused. */
  required?: boolean;
  /** The racks of a pool share one instance. */
  shared?: boolean;
  /** Its skills stay whole in the listing, whatever the budget. */
  neverCut?: boolean;
  sandbox?: boolean | Sandbox;
}

export interface HostSkill {
  name: string;
  /** Its `SKILL.md`. */
  text: string;
  /** Its other files, by path. */
  files?: Record<string, Bytes>;
  /** Makes the body for each call, in place of the one in `text`. */
  body?: (call: BodyRequest, signal: AbortSignal) => Awaitable<string>;
}

export interface BodyRequest {
  skill: string;
  arguments: string;
  caller: Caller;
  session: string;
  attributes: JsonObject;
}

/** Supplies skills from anywhere, such as a database. Call `Rack.sourceChanged` when they change. */
export interface CustomSource {
  /** Giving each skill's `text` spares a call of `get`. A `revision` must change whenever its text or files do. */
  list(signal: AbortSignal): Awaitable<{ name: string; text?: Bytes; revision?: string }[]>;
  /** Returns a skill's `SKILL.md`, or nothing if it is gone. */
  get(name: string, signal: AbortSignal): Awaitable<Bytes | null | undefined>;
  /** Returns a skill's other files, by path. */
  files?(name: string, signal: AbortSignal): Awaitable<Record<string, Bytes>>;
}

export interface SessionOptions {
  /** The default is a random UUID. */
  id?: string;
  /** What is known about the user. */
  attributes?: JsonObject;
  /** Added to every hook's input, such as `transcript_path`. */
  hookFields?: JsonObject;
  /** Asks the user. Without an approver or `deferApprovals`, whatever needs approval is refused. */
  approver?: (request: ApprovalRequest, signal: AbortSignal) => Awaitable<Approval>;
  /** A call that needs approval gives an open request, which `Session.answer` settles later. */
  deferApprovals?: boolean;
  /** Runs no embedded command. */
  withoutShell?: boolean;
  /** The verdict for tools that no rule names. */
  unnamedTools?: Verdict;
  effort?: Effort;
  /** Disables every other skill. Give it again when you restore the session. */
  onlySkills?: string[];
  toolMappings?: ToolMapping[];
}

/** Says which of Claude Code's tools one of yours stands for, so that rules and hooks apply to it. */
export interface ToolMapping {
  tool: string;
  /** Such as `Bash`, `Read` or `Edit`. */
  standsFor: string;
  /** By your name for an input, the rules' name, such as `{ cmd: "command" }`. */
  fields?: Record<string, string>;
  /** The folder that `/` means, if the tool's paths are virtual. */
  root?: string;
}

/** The room for a listing: 1% of a context of this many tokens (200,000 by default), or an exact width. */
export interface Budget {
  contextTokens?: number | undefined;
  width?: number | undefined;
}

export interface ToolCallOptions extends Cancellable {
  /** The id that the model gave the call. A call that is made again with it fires no hook twice. */
  callId?: string | null | undefined;
}

export interface InvokeOptions extends ToolCallOptions {
  /** The default is the model, which may do less than the user. */
  by?: Caller;
}
