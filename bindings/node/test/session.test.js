import assert from "node:assert/strict";
import { test } from "node:test";

import { skillTools } from "skillrack";

import { Folders, hooks, kind } from "./support.js";

const verdict = async (session, command) => (await session.checkTool("Bash", { command })).verdict;

test("it lists, searches, invokes and reads files", async (t) => {
  const folders = new Folders(t);
  folders.skill("review", "allowed-tools: Bash(make)\nmetadata: { owner_team: core }", "Review #$0 of !`echo today`.");
  folders.write("home/.claude/skills/review/logo.bin", Buffer.from([0xff, 0]));
  const session = (await folders.open()).session();

  assert.equal(session.listing({ contextTokens: 200_000 }).text, "- review: A test skill.");
  assert.equal((await session.search("review"))[0].skill.modelInvocable, true);
  assert.equal((await session.dryRun("review", "42")).commands[0].decision.reason, "read_only");
  await assert.rejects(session.invoke("review", "42"), { ...kind("permission_required"), suggestions: ["Skill(review)"] });
  assert.match((await session.invoke("review", "42", { by: "user" })).prompt, /Review #42 of today\.$/);
  assert.equal(await verdict(session, "make"), "allow");
  session.endTurn();
  assert.equal(await verdict(session, "make"), "ask");
  assert.deepEqual((await session.contents("review")).metadata, { owner_team: "core" });
  assert.deepEqual([...(await session.readFile("review", "logo.bin"))], [0xff, 0]);
  assert.equal((await session.callTool(skillTools[1].name, { query: "review" })).text, "- review: A test skill.");
  await assert.rejects(session.invoke("reveiw"), { ...kind("unknown_skill"), hint: "did you mean `review`?" });
});

test("a skill is the same in the list and by its name", async (t) => {
  const folders = new Folders(t);
  folders.skill("plain", "when_to_use: Often.\nargument-hint: '[id]'", "Go.");
  folders.skill("sql", "paths: '*.sql'\nuser-invocable: false", "Go.");
  const session = (await folders.open()).session();
  assert.deepEqual(session.skills(), [session.skill("plain"), session.skill("sql")]);
  assert.deepEqual(session.skills().map((skill) => "causes" in skill), [false, true]);
});

test("a touched file wakes a skill, and hooks hear of tools and events", async (t) => {
  const folders = new Folders(t);
  folders.skill("sql", "paths: '*.sql'", "Go.");
  folders.settings({ hooks: { ...hooks("PostToolUse", "echo lint it >&2; exit 2"), ...hooks("Stop", "echo not yet >&2; exit 2") } });
  const session = (await folders.open()).session();
  assert.equal((await session.touch(["a.sql"]))[0].name, "sql");
  assert.equal((await session.afterTool("Write", { file_path: "a.sql" }, {})).block, "lint it");
  assert.equal((await session.fire("Stop")).block, "not yet");
});

test("a mapped tool keeps its own input, spelling included", async (t) => {
  const rack = await new Folders(t).open({ deny: ["Bash(rm:*)"] });
  const session = rack.session({ toolMappings: [{ tool: "sh", standsFor: "Bash", fields: { the_cmd: "command" } }] });
  assert.equal((await session.checkTool("sh", { the_cmd: "rm x" })).verdict, "deny");
  assert.deepEqual((await session.checkTool("sh", { the_cmd: "ls" })).input, { the_cmd: "ls" });
});

test("an approver is asked now, and the audit callback hears of it", async (t) => {
  const [folders, events, asked] = [new Folders(t), [], []];
  const rack = await folders.open({ audit: (event) => events.push(event.event) });
  const session = rack.session({ approver: async (request) => asked.push(request.input.command) === 1 });
  assert.deepEqual([await verdict(session, "make"), await verdict(session, "cmake")], ["allow", "deny"]);
  await rack.close();
  assert.deepEqual(asked, ["make", "cmake"]);
  assert.deepEqual(events.slice(0, 3), ["asked", "answered", "tool_checked"]);
});

test("a request is answered later, in a restored session", async (t) => {
  const folders = new Folders(t);
  folders.skill("ship", "", "!`sh -c 'echo shipped'`");
  const first = (await folders.open()).session({ deferApprovals: true });
  const { request } = await first.invoke("ship", "", { callId: "1" }).catch((error) => error);
  const rack = await folders.open();
  const session = await rack.restore(first.save());
  assert.deepEqual(session.openRequests(), [request]);
  await session.answer(request.id, "once");
  assert.match((await session.callTool(request.tool, request.originalInput, { callId: request.callId })).text, /shipped$/);
  await assert.rejects(rack.restore(first.save().slice(0, -9)), kind("damaged_session"));
});

test("an executor and a hook handler run in JavaScript", async (t) => {
  const folders = new Folders(t);
  folders.skill("x", "", "!`echo hi`");
  folders.settings({ hooks: { Stop: [{ hooks: [{ type: "http", url: "http://localhost/stop" }] }] } });
  const rack = await folders.open({
    executor: ({ script }) => ({ status: 0, stdout: Buffer.from(`ran ${script}`) }),
    hookHandler: ({ config }) => ({ systemMessage: config.url }),
  });
  assert.equal((await rack.session().invoke("x")).body, "ran echo hi");
  assert.deepEqual((await rack.session().fire("Stop")).messages, ["http://localhost/stop"]);
});

test("a fork runs on an agent in JavaScript, under its own grants", async (t) => {
  const folders = new Folders(t);
  folders.skill("audit", "context: fork\nagent: Explore\nallowed-tools: Bash(make)", "Audit $0.");
  const session = (await folders.open()).session();
  const { fork } = await session.invoke("audit", "src", { by: "user" });
  const result = await fork.run(async (task) => {
    const permits = await Promise.all(["make", "cmake"].map((command) => fork.permit("Bash", { command })));
    return { text: `${task.agentType} ${permits.map((permit) => permit.refusal === null)}`, tokens: 7 };
  });
  assert.deepEqual([result.text, result.tokens], ["Explore true,false", 7]);
  assert.equal(await verdict(session, "make"), "ask");
});

test("an adapter's approval answers its own call, though two have one id", async (t) => {
  const { handle } = (await new Folders(t).open()).session({ deferApprovals: true });
  const step = async (command, approval) =>
    (await handle.value("before_step", { tool: "Bash", input: { command }, callId: "1", approval })).action;
  assert.deepEqual([await step("make a"), await step("make b")], ["ask", "ask"]);
  assert.deepEqual([await step("make a", true), await step("make b")], ["run", "ask"]);
});
