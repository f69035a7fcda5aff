import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import { test } from "node:test";

import { Folders, isRunning, kind, until } from "./support.js";

const make = ["Bash", { command: "make" }];

function withSlowSkill(test) {
  const folders = new Folders(test);
  folders.skill("slow", "", "!`sh -c 'echo $$ > pid; exec sleep 600'`");
  folders.options.allow = ["Bash"];
  return folders;
}

async function started(folders) {
  await until(() => folders.read("project/pid").endsWith("\n"));
  return folders.read("project/pid");
}

test("a callback that throws or returns nonsense gives a typed error", async (t) => {
  const folders = new Folders(t);
  folders.skill("runs", "", "!`echo hi`");
  folders.skill("forks", "context: fork", "Go.");
  const circular = {};
  circular.self = circular;
  const faulty = [() => JSON.parse("{"), () => Promise.reject(Object.create(null)), () => 7, () => {}, () => 1n, () => circular, () => () => true];
  for (const callback of faulty) {
    const session = (await folders.open({ executor: callback })).session({ approver: callback });
    await assert.rejects(session.checkTool(...make), kind("callback_failed"), String(callback));
    await assert.rejects(session.invoke("runs"), kind("shell_failed"));
    await assert.rejects((await session.invoke("forks")).fork.run(callback), kind("fork_failed"));
  }
});

test("a misspelt or ill-typed option is refused", async (t) => {
  const folders = new Folders(t);
  for (const options of [{ denny: ["Bash"] }, { exector: () => {} }, { deny: "Bash" }, { watch: true }, { flags: 1n }]) {
    await assert.rejects(folders.open(options), kind("invalid_input"));
  }
  const session = (await folders.open()).session();
  assert.throws(() => session.listing({ contextTokens: -1 }), kind("invalid_input"));
  await assert.rejects(session.invoke("half \ud83d"), kind("unknown_skill"));
});

test("an aborted call ends its command, and the event loop runs meanwhile", async (t) => {
  const [folders, controller] = [withSlowSkill(t), new AbortController()];
  const session = (await folders.open()).session();
  const invoked = session.invoke("slow", "", { signal: controller.signal });
  const pid = await started(folders);
  controller.abort();
  await assert.rejects(invoked, kind("cancelled"));
  await until(() => !isRunning(pid));
  await assert.rejects(session.search("x", { signal: controller.signal }), kind("cancelled"));
});

test("an aborted call aborts its callback", async (t) => {
  const controller = new AbortController();
  let aborted;
  const approver = (_, signal) => {
    aborted = once(signal, "abort");
    controller.abort();
    return new Promise(() => {});
  };
  const session = (await new Folders(t).open()).session({ approver });
  await assert.rejects(session.checkTool(...make, { signal: controller.signal }), kind("cancelled"));
  assert.equal((await aborted)[0].type, "abort");
});

test("closing ends pending calls and events, and refuses later calls", async (t) => {
  const folders = withSlowSkill(t);
  const rack = await folders.open();
  const [session, events] = [rack.session(), rack.events()];
  const pending = assert.rejects(session.invoke("slow"), kind("closed"));
  const pid = await started(folders);
  await Promise.all([rack.close(), pending]);
  await until(() => !isRunning(pid));
  for await (const event of events) assert.ok(event.event);
  assert.throws(() => session.listing(), kind("closed"));
  await assert.rejects(rack.reload(), kind("closed"));
});

test("a callback runs in the async context in which it was given", async (t) => {
  const [rack, user] = [await new Folders(t).open(), new AsyncLocalStorage()];
  const session = user.run("ada", () => rack.session({ approver: () => user.getStore() === "ada" }));
  assert.equal((await session.checkTool(...make)).verdict, "allow");
});

test("an open rack that watches and has callbacks lets Node exit", async (t) => {
  const code = `globalThis.rack = await open({ watch: "events", audit() {} }); rack.session({ approver() {} }); rack.events();`;
  assert.deepEqual(await new Folders(t).inNewProcess(code), { stdout: "", stderr: "" });
});

test("exit with calls pending is quiet, and leaves no process", async (t) => {
  const folders = withSlowSkill(t);
  const output = await folders.inNewProcess(`import { readFileSync } from "node:fs";
    const session = (await open()).session({ approver: () => new Promise(() => {}) });
    session.invoke("slow");
    for (let call = 0; call < 50; call++) session.checkTool("weather", { call });
    setInterval(() => readFileSync(session.skills() && ${JSON.stringify(folders.path("project/pid"))}, { flag: "a+" }).length && process.exit(), 10);`);
  assert.deepEqual(output, { stdout: "", stderr: "" });
  await until(() => !isRunning(folders.read("project/pid")));
});

test("terminating a worker ends its commands", async (t) => {
  const folders = withSlowSkill(t);
  const { Worker } = await import("node:worker_threads");
  const code = `import(${JSON.stringify(import.meta.resolve("skillrack"))}).then(async ({ Rack }) =>
    (await Rack.open(...require("node:worker_threads").workerData)).session().invoke("slow"))`;
  const worker = new Worker(code, { eval: true, workerData: [folders.path("project"), folders.options] });
  const pid = await started(folders);
  await worker.terminate();
  await until(() => !isRunning(pid));
});

test("callbacks live as long as their session, and do not keep it alive", async (t) => {
  const { stdout } = await new Folders(t).inNewProcess(`import { setTimeout } from "node:timers/promises";
    const kept = (await open()).session({ approver: () => true });
    const start = (rack) => { const session = rack.session({ approver: () => session.id }); return new WeakRef(session); };
    const rack = await open();
    const dropped = start(rack);
    for (let round = 0; round < 3; round++) { await setTimeout(1); gc(); }
    console.log(dropped.deref(), (await kept.checkTool("weather", {})).verdict, rack.cwd.length > 0);`);
  assert.equal(stdout, "undefined allow true\n");
});
