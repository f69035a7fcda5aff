import { jsonSchema, stepCountIs } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV4 } from "ai/test";

const usage = { inputTokens: { total: 10 }, outputTokens: { total: 5 } };

/** A model that gives these replies in order: a text, or a tool's name and input. */
export function scripted(...replies) {
  const next = () => {
    const reply = replies.shift();
    if (typeof reply === "string") return { content: [{ type: "text", text: reply }], finishReason: { unified: "stop" }, usage, warnings: [] };
    const call = { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: reply[0], input: JSON.stringify(reply[1]) };
    return { content: [call], finishReason: { unified: "tool-calls" }, usage, warnings: [] };
  };
  const doStream = async () => {
    const { content, finishReason } = next();
    const calls = content.filter((part) => part.type === "tool-call");
    return { stream: convertArrayToReadableStream([...calls, { type: "finish", finishReason, usage }]) };
  };
  return new MockLanguageModelV4({ doGenerate: async () => next(), doStream });
}

/** The settings of an app with a shell that only records its commands in `ran`. */
export function app(model, ran, more = {}) {
  const Bash = { inputSchema: jsonSchema({ type: "object" }), execute: ({ command }) => `ran ${ran.push(command)}` };
  return { model, instructions: "Be brief.", tools: { Bash, ...more }, stopWhen: stepCountIs(20) };
}

/** The results of tools, as the model got them in its last request. */
export function results(model) {
  const { prompt } = [...model.doGenerateCalls, ...model.doStreamCalls].at(-1);
  return prompt.filter(({ role }) => role === "tool").flatMap(({ content }) => content.map(({ output }) => output.value ?? output.reason));
}
