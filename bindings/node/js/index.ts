// The runtime that an agent embeds to find, merge, permit, render, run and hot-reload skills.

import { root } from "./native.js";
import type { ToolDefinition } from "./types.js";

export { SkillrackError } from "./error.js";
export type * from "./options.js";
export { Pool, Rack } from "./rack.js";
export type { Agent, AgentTask, Fork, ForkResult, Invocation, Session, ToolAnswer } from "./session.js";
export type * from "./types.js";

/** `Skill`, `SkillSearch` and `SkillFile`, to offer to the model. `Session.callTool` answers them. */
export const skillTools: readonly ToolDefinition[] = root.now<ToolDefinition[]>("tools").value;
