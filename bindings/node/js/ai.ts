// Skills for the Vercel AI SDK.

import type { LanguageModel, PrepareStepFunction, Tool, ToolApprovalConfiguration, ToolSet } from "ai";

import { Conversation } from "./ai/conversation.js";
import type { Awaitable, Budget, SessionOptions } from "./options.js";
import type { Rack } from "./rack.js";
import type { AgentTask } from "./session.js";
import type { JsonObject } from "./types.js";

/** The settings of `generateText`, `streamText` or `ToolLoopAgent` that the adapter reads. It passes on the rest. */
export interface Settings<TOOLS extends ToolSet = ToolSet> {
  model: LanguageModel;
  tools?: TOOLS;
  activeTools?: (keyof TOOLS & string)[];
  toolApproval?: ToolApprovalConfiguration<NoInfer<TOOLS>, JsonObject>;
  prepareStep?: PrepareStepFunction<NoInfer<TOOLS>>;
  abortSignal?: AbortSignal;
}

type SkillTools = Record<"Skill" | "SkillSearch" | "SkillFile", Tool<JsonObject, string>>;

export interface SkillsOptions extends SessionOptions {
  /** What `onSave` last got for this conversation. Leave it out for a new one. */
  saved?: string | undefined;
  /** Gets the session whenever it changes. Keep it beside the messages, where users cannot change it. */
  onSave?: (saved: string) => Awaitable<unknown>;
  /** The room for the listing. */
  budget?: Budget;
  /** Chooses the model of a fork. The default is the agent's own. */
  forkModel?: (task: AgentTask) => LanguageModel;
}

/**
 * Returns the settings with skills added, for one conversation. The model gets the listing and the skill tools,
 * and its calls of your tools go through the rules, the skills' grants and the hooks.
 */
export async function withSkills<SETTINGS extends object, TOOLS extends ToolSet = {}>(
  rack: Rack,
  settings: SETTINGS & Settings<TOOLS>,
  options: SkillsOptions = {},
): Promise<Omit<SETTINGS, keyof Settings> & { model: LanguageModel; tools: TOOLS & SkillTools }> {
  const { saved, onSave, budget, forkModel, ...chosen } = options;
  const sessionOptions = { ...chosen, forAdapter: true };
  const session = saved === undefined ? rack.session(sessionOptions) : await rack.restore(saved, sessionOptions);
  const conversation = new Conversation(session, settings as unknown as Settings, { onSave, budget, forkModel });
  const added = conversation.settings();
  return { ...settings, ...added, tools: added.tools as TOOLS & SkillTools };
}
