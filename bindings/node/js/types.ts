// What the core returns: the forms that `skillrack --json` prints, in camel case. Later releases may add fields.

export type Caller = "user" | "model";
export type Verdict = "allow" | "ask" | "deny";
export type Trust = "local" | "project" | "remote";
export type Effort = "low" | "medium" | "high" | "xhigh" | "max";
/** The user's answer. `true` means once, and `false` means refused. */
export type Approval = "once" | "for_session" | "refused" | boolean;
export type JsonObject = Record<string, unknown>;

export interface Skill {
  name: string;
  alias: string | null;
  description: string | null;
  whenToUse: string | null;
  argumentHint: string | null;
  source: string;
  path: string | null;
  status: "active" | "dormant" | "shadowed" | "disabled";
  userInvocable: boolean;
  modelInvocable: boolean;
  /** Why it is restricted, if it is. */
  causes?: string[];
}

export interface Header {
  mode: "inline" | "fork";
  agent: string | null;
  model: string | null;
  effort: Effort | null;
  shell: string;
  arguments: string[];
  paths: string[];
  allowedTools: string[];
  disallowedTools: string[];
  hooks: { event: string; matcher: string | null; if: string | null; once: boolean; type: string; action: string }[];
  version: string | null;
  license: string | null;
  compatibility: string | null;
  metadata: JsonObject;
  unknown: JsonObject;
}

/** A skill's `SKILL.md`, unrendered. */
export interface Contents extends Header {
  body: string;
  commands: { command: string; line: number }[];
}

export interface FileInfo {
  path: string;
  size: number;
  executable: boolean;
}

export interface Listing {
  /** The text for the system prompt. */
  text: string;
  budget: number;
  used: number;
  entries: { name: string; alias: string | null; text: string | null }[];
  /** The skills whose descriptions were cut to fit the budget. */
  shortened: string[];
  /** The skills that did not fit. */
  omitted: string[];
}

export interface Hit {
  name: string;
  /** Higher is better. */
  score: number;
  skill: Skill;
}

export interface Decision {
  verdict: Verdict;
  /** Why, for a person. */
  cause: string;
  /** Why, for a program: such as `rule`, `no_rule`, `hook` or `user`. */
  reason: string;
  rule: string | null;
  /** Allow rules that together would permit it. */
  suggestions: string[];
}

export interface PlannedCommand {
  command: string;
  line: number;
  decision: Decision;
}

/** A skill with its arguments, variables and command output in place. */
export interface Rendered {
  name: string;
  mode: "inline" | "fork";
  skillDir: string | null;
  body: string;
  /** The text for the model. */
  prompt: string;
  allowedTools: string[];
  disallowedTools: string[];
  /** The model to go on with, which is for the host to apply. */
  model: string | null;
  effort: Effort | null;
  /** What the user should know, such as a hook that failed. */
  notes: string[];
}

export interface DryRun extends Rendered {
  decision: Decision;
  commands: PlannedCommand[];
}

/** What the hooks of one event said, taken together. */
export interface HookOutcome {
  /** Why the event is blocked, for the model. */
  block: string | null;
  /** Why the whole turn should stop, for the user. */
  stop: string | null;
  /** Text to add for the model. */
  context: string[];
  /** Messages for the user. */
  messages: string[];
  errors: string[];
  /** What to give the model in place of the tool's result. */
  updatedToolOutput?: unknown;
}

export interface ToolCheck extends Decision {
  tool: string;
  /** The input to run, which a hook may have changed. */
  input: JsonObject;
  callId: string | null;
  hooks: HookOutcome;
  request: OpenRequest | null;
}

/** A call that waits for approval. Its text comes from skills and models: escape it before showing it. */
export interface OpenRequest {
  id: string;
  session: string;
  callId: string | null;
  caller: Caller;
  tool: string;
  /** The input that would run. */
  input: JsonObject;
  /** The input that the model gave, with which to make the call again. */
  originalInput: JsonObject;
  decision: Decision;
  skill: { name: string; digest: string; allowedTools: string[]; hooks: JsonObject[]; commands: PlannedCommand[] } | null;
}

/** A question for an approver. Its text comes from skills and models: escape it before showing it. */
export type ApprovalRequest = { decision: Decision; digest: string | null } & (
  | { subject: "skill"; skill: Skill; header: Header; arguments: string }
  | { subject: "command"; skill: Skill; command: string }
  | { subject: "tool"; tool: string; input: JsonObject }
);

export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

export interface Diagnostic {
  code: string;
  severity: "error" | "warning" | "hint";
  message: string;
  path: string | null;
  line: number | null;
  hint: string | null;
}

export interface SourceInfo {
  name: string;
  id: string;
  version: string | null;
  priority: number;
  trust: Trust;
  library: string | null;
  /** Whether it runs in a process of its own. */
  isolated: boolean;
  skills: number;
  state: "idle" | "pending" | "ready" | "failed";
  error: string | null;
}

export type RackEvent =
  | { event: "changed"; added: string[]; changed: string[]; removed: string[] }
  | { event: "discovered"; session: string; names: string[] }
  | { event: "blocked"; name: string | null; path: string | null; reason: string }
  | { event: "diagnostics"; diagnostics: Diagnostic[] }
  | { event: "reload_stopped"; reason: string }
  | { event: "flags" | "settings" | "missed" };

/** One thing that a session did. The other fields depend on `event`, such as `invoked` or `command_ran`. */
export interface AuditEvent extends JsonObject {
  event: string;
  session: string;
  fork: string | null;
  callId: string | null;
  durationMs: number;
}
