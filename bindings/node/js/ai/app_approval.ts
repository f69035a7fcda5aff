// The SDK takes one approval function, so ours must first ask whatever the app had set up.

import type { ToolApprovalStatus } from "ai";

import type { Settings } from "../ai.js";

export type ApprovalCall = Parameters<Extract<Settings["toolApproval"], (call: never) => unknown>>[0];
export type Status = Exclude<ToolApprovalStatus, string | undefined>;

export async function appApproval(settings: Settings, call: ApprovalCall): Promise<Status> {
  const status = (await configured(settings, call)) ?? "not-applicable";
  return typeof status === "string" ? { type: status } : status;
}

async function configured({ toolApproval, tools }: Settings, call: ApprovalCall): Promise<ToolApprovalStatus> {
  if (typeof toolApproval === "function") return toolApproval(call);
  const { toolName, toolCallId, input } = call.toolCall;
  const { messages, runtimeContext } = call;
  const context = (call.toolsContext as Record<string, never> | undefined)?.[toolName] as never;
  const forTool = toolApproval?.[toolName];
  if (typeof forTool === "function") return forTool(input, { toolCallId, messages, toolContext: context, runtimeContext });
  if (forTool) return forTool;
  const needs = tools?.[toolName]?.needsApproval;
  const isNeeded = typeof needs === "function" ? await needs(input as never, { toolCallId, messages, context }) : needs;
  return isNeeded ? "user-approval" : undefined;
}
