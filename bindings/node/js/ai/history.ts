// Reads and extends the SDK's messages.

import type { Instructions, JSONValue, ModelMessage, ToolResultPart } from "ai";

type ToolOutput = ToolResultPart["output"];

/** Returns the user's text if the messages end with it, as they do at the start of a turn. */
export function newUserMessage(messages: ModelMessage[]): string | undefined {
  const last = messages.at(-1);
  if (last?.role !== "user") return undefined;
  if (typeof last.content === "string") return last.content;
  return last.content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
}

/** Returns, by tool call, the answers with which a paused run resumes. */
export function approvals(messages: ModelMessage[]): Map<string, boolean> {
  const last = messages.at(-1);
  const answers = new Map<string, boolean>();
  if (last?.role !== "tool") return answers;
  const parts = messages.flatMap((message) =>
    message.role === "assistant" && typeof message.content !== "string" ? message.content : [],
  );
  const requests = parts.filter((part) => part.type === "tool-approval-request");
  for (const part of last.content) {
    if (part.type !== "tool-approval-response") continue;
    const call = requests.find((request) => request.approvalId === part.approvalId)?.toolCallId;
    // A model may use an id again, and only the latest call with it is the one that waits.
    const isLatest = requests.findLast((request) => request.toolCallId === call)?.approvalId === part.approvalId;
    if (call !== undefined && isLatest && !answers.has(call)) answers.set(call, part.approved);
  }
  return answers;
}

export function instructionsWith(own: Instructions | undefined, listing: string): Instructions {
  if (!listing) return own ?? [];
  if (own === undefined) return listing;
  return typeof own === "string" ? `${own}\n\n${listing}` : [own, { role: "system" as const, content: listing }].flat();
}

/** Returns what the SDK sends for a tool that has no `toModelOutput`. */
export function plainOutput(value: unknown): ToolOutput {
  return typeof value === "string" ? { type: "text", value } : { type: "json", value: (value ?? null) as JSONValue };
}

export function outputWith(output: ToolOutput, notes: string[]): ToolOutput {
  if (notes.length === 0) return output;
  const text = notes.join("\n\n");
  if (output.type === "content") return { ...output, value: [...output.value, { type: "text", text }] };
  if (output.type === "text") return { ...output, value: `${output.value}\n\n${text}` };
  return output.type === "json" ? { type: "text", value: `${JSON.stringify(output.value)}\n\n${text}` } : output;
}
