// An agent with skills, on the AI SDK's fake model, so that it needs no API key. Run it with `node ai.ts`.

import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { Rack } from "skillrack";
import { withSkills } from "skillrack/ai";
import { z } from "zod";

const ship = `---
description: Make a release.
allowed-tools: Bash(make release)
---
Run make release.`;

const rack = await Rack.open(".", {
  standardSources: false,
  sources: [{ name: "app", skills: [{ name: "ship", text: ship }] }],
  allow: ["Skill(ship)"],
});
const Bash = tool({
  inputSchema: z.object({ command: z.string() }),
  execute: ({ command }) => `(this example only pretends to run \`${command}\`)`,
});

const settings = await withSkills(rack, { model: fakeModel(), tools: { Bash }, stopWhen: stepCountIs(10) });
const result = await generateText({ ...settings, prompt: "Release it." });
for (const { toolName, output } of result.steps.flatMap((step) => step.toolResults)) console.log(`${toolName}: ${output}`);
console.log(result.text);
await rack.close();

/** Loads the skill, uses its grant, and answers. Put a real model in its place. */
function fakeModel(): MockLanguageModelV4 {
  const usage = {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  };
  const calls = [
    { toolCallId: "1", toolName: "Skill", input: '{"skill": "ship"}' },
    { toolCallId: "2", toolName: "Bash", input: '{"command": "make release"}' },
  ];
  return new MockLanguageModelV4({
    doGenerate: async () => {
      const call = calls.shift();
      return {
        content: [call ? { type: "tool-call", ...call } : { type: "text", text: "Released." }],
        finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
        usage,
        warnings: [],
      };
    },
  });
}
