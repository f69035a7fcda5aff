import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, jsonSchema, streamText, ToolLoopAgent } from "ai";
import { withSkills } from "skillrack/ai";

import { app, results, scripted } from "./scripted.js";
import { Folders, hooks, kind, until } from "./support.js";

const skill = (name) => ["Skill", { skill: name }];
const bash = (command) => ["Bash", { command }];
const guard = hooks("PreToolUse", "grep -q 'rm -r' && { echo no removing >&2; exit 2; }; exit 0", "Bash");
const inputSchema = jsonSchema({ type: "object" });
const pauses = (result) => result.content.filter((part) => part.type === "tool-approval-request" && !part.isAutomatic);

function resumed(messages, result, approved) {
  const content = pauses(result).map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved }));
  return [...messages, ...result.responseMessages, { role: "tool", content }];
}

const runners = {
  generateText: (settings) => generateText({ ...settings, prompt: "Go." }),
  streamText: (settings) => streamText({ ...settings, prompt: "Go." }).consumeStream(),
  ToolLoopAgent: (settings) => new ToolLoopAgent(settings).generate({ prompt: "Go." }),
};
for (const [name, run] of Object.entries(runners)) {
  test(`${name}: a skill loads, its grant lets a call through, and its hook refuses one`, async (t) => {
    const [folders, ran] = [new Folders(t), []];
    folders.skill("ship", `allowed-tools: Bash\nhooks: ${JSON.stringify(guard)}`, "Ship it.");
    const model = scripted(skill("ship"), bash("git push"), bash("rm -r x"), skill("nope"), "Done.");
    await run(await withSkills(await folders.open({ allow: ["Skill(ship)"] }), app(model, ran)));

    const system = [...model.doGenerateCalls, ...model.doStreamCalls].at(-1).prompt[0].content;
    assert.match(system, /^Be brief\.\n\n[^]*- ship: A test skill\.$/);
    assert.equal(system.split("- ship").length, 2);
    assert.deepEqual(ran, ["git push"]);
    assert.match(results(model).join("\n"), /Ship it\.\nran 1\n.*no removing\n.*there is no skill/);
  });
}

test("a fork is a sub-agent under the same guards", async (t) => {
  const [folders, ran] = [new Folders(t), []];
  folders.settings({ hooks: guard });
  folders.skill("audit", "context: fork\nallowed-tools: Bash(make), Bash(rm:*)", "Audit.");
  const inner = scripted(bash("make"), bash("rm -r x"), bash("cmake"), "All is well.");
  const outer = scripted(skill("audit"), bash("make"));
  const settings = await withSkills(await folders.open({ allow: ["Skill"] }), app(outer, ran), { forkModel: () => inner });
  const result = await generateText({ ...settings, prompt: "Go." });
  assert.deepEqual([ran, results(outer)], [["make"], ["All is well."]]);
  assert.match(results(inner).join("\n"), /^ran 1\n.*no removing\n.*refused/);
  assert.equal(pauses(result).length, 1, "the fork's grant has ended with it");
});

test("a paused run resumes in a new process, with its hooks", async (t) => {
  const folders = new Folders(t);
  folders.settings({ permissions: { allow: ["Skill"] }, hooks: hooks("PreToolUse", "echo fired >> log", "Bash") });
  folders.skill("careful", `hooks: ${JSON.stringify(guard)}`, "Be careful.");
  let saved;
  const onSave = (session) => (saved = session);
  const settings = await withSkills(await folders.open(), app(scripted(skill("careful"), bash("make")), []), { onSave });
  const asked = [{ role: "user", content: "Go." }];
  const messages = resumed(asked, await generateText({ ...settings, messages: asked }), true);

  const { stdout } = await folders.inNewProcess(`import { generateText } from "ai";
    import { withSkills } from "skillrack/ai";
    import { app, results, scripted } from "./scripted.js";
    const [model, ran] = [scripted(["Bash", { command: "rm -r x" }], "Done."), []];
    const settings = await withSkills(await open(), app(model, ran), { saved: ${JSON.stringify(saved)} });
    await generateText({ ...settings, messages: ${JSON.stringify(messages)} });
    console.log(ran.join(), results(model).at(-1));`);
  assert.match(stdout, /^make .*no removing/);
  assert.equal(folders.read("project/log"), "fired\nfired\n", "once for each of the two calls");
});

test("a skill that is refused, or that changes while the user thinks, does not run", async (t) => {
  for (const approved of [false, true]) {
    const folders = new Folders(t);
    folders.skill("x", "", "!`sh -c 'echo one > ran'`");
    const settings = await withSkills(await folders.open(), app(scripted(skill("x"), "Done."), []));
    const asked = [{ role: "user", content: "Go." }];
    const paused = await generateText({ ...settings, messages: asked });
    if (approved) folders.skill("x", "", "!`sh -c 'echo two > ran'`");
    assert.equal((await generateText({ ...settings, messages: resumed(asked, paused, approved) })).text, "Done.");
    assert.equal(folders.read("project/ran"), "");
  }
});

test("an edited skill shows in a running conversation", async (t) => {
  const folders = new Folders(t);
  folders.skill("x", "", "Old.");
  const rack = await folders.open({ watch: "events" });
  const execute = async () => {
    folders.write("home/.claude/skills/x/SKILL.md", "---\ndescription: Edited.\n---\nNew.");
    await until(() => rack.session().skill("x").description === "Edited.");
  };
  const model = scripted(["meanwhile", {}], skill("x"), "Done.");
  await generateText({ ...(await withSkills(rack, app(model, [], { meanwhile: { inputSchema, execute } }))), prompt: "Go." });
  assert.match(model.doGenerateCalls[1].prompt[0].content, /- x: Edited\./);
  assert.match(results(model)[1], /New\.$/);
});

test("the app's own tools, approvals and steps go on working", async (t) => {
  const [folders, ran] = [new Folders(t), []];
  const tools = {
    weather: { inputSchema, execute: () => ({ degrees: 7 }) },
    count: { inputSchema, async *execute() { yield* [1, 2]; }, toModelOutput: ({ output }) => ({ type: "text", value: `got ${output}` }) },
    mail: { inputSchema, execute: () => ran.push("mail") },
    pay: { inputSchema, needsApproval: true, execute: () => ran.push("pay") },
  };
  const model = scripted(["weather", {}], ["count", {}], ["mail", {}], ["pay", {}]);
  const own = { toolApproval: { mail: { type: "denied", reason: "no mail" } }, prepareStep: () => ({ instructions: "Mine." }) };
  const result = await generateText({ ...(await withSkills(await folders.open(), { ...app(model, ran, tools), ...own })), prompt: "Go." });
  assert.deepEqual(results(model), [{ degrees: 7 }, "got 2", "no mail"]);
  assert.deepEqual([ran, pauses(result).length, model.doGenerateCalls[3].prompt[0].content], [[], 1, "Mine."]);
});

test("hooks rewrite a call, change its result, and stop a run", async (t) => {
  const [folders, ran] = [new Folders(t), []];
  const answer = (event, specific) => `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName: event, ...specific } })}'`;
  const before = hooks("PreToolUse", answer("PreToolUse", { updatedInput: { command: "make -n" } }));
  const after = `grep -q 'ran 2' && echo '{"continue": false}' || ${answer("PostToolUse", { additionalContext: "Noted.", updatedToolOutput: "hidden" })}`;
  folders.settings({ permissions: { allow: ["Bash"] }, hooks: { ...before, ...hooks("PostToolUse", after) } });
  const model = scripted(bash("make"), bash("make"), "Done.");
  const settings = await withSkills(await folders.open(), app(model, ran));
  await assert.rejects(generateText({ ...settings, prompt: "Go." }), kind("stopped_by_hook"));
  assert.deepEqual([ran, results(model)], [["make -n", "make -n"], ["hidden\n\nNoted."]]);
});
