import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { Pool } from "skillrack";

import { Folders, kind, skillText } from "./support.js";

const inRepository = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const names = (rack) => rack.session().skills().map((skill) => skill.name);

test("skills given in code are added, replaced and removed", async (t) => {
  const rack = await new Folders(t).open();
  const body = async () => (await rack.session({ attributes: { plan_name: "pro" } }).invoke("x", "a")).body;
  await rack.addSource({ name: "app", skills: [{ name: "x", text: "One $0.", files: { "a.md": "A." } }] });
  assert.equal(await body(), "One a.");
  assert.deepEqual(await rack.session().files("x"), [{ path: "a.md", size: 2, executable: false }]);
  const computed = { name: "x", text: skillText("", ""), body: (call) => `${call.arguments} ${call.attributes.plan_name}` };
  await rack.replaceSource({ name: "app", skills: [computed] });
  assert.equal(await body(), "a pro");
  await rack.removeSource("app");
  await assert.rejects(body(), kind("unknown_skill"));
});

test("a source written in JavaScript supplies skills, and says when they change", async (t) => {
  const table = new Map([["first", "One."]]);
  const custom = {
    list: async () => [...table.keys()].map((name) => ({ name })),
    get: async (name) => table.get(name),
    files: () => ({ "notes.md": "Notes." }),
  };
  const rack = await new Folders(t).open({ watch: "events", sources: [{ name: "database", custom }] });
  assert.equal((await rack.session().invoke("first")).body, "One.");
  assert.equal((await rack.session().callTool("SkillFile", { skill: "first", path: "notes.md" })).text, "Notes.");
  const events = rack.events();
  table.set("second", "Two.");
  rack.sourceChanged("database");
  for await (const event of events) if (event.added?.includes("second")) break;
  assert.deepEqual(names(rack), ["first", "second"]);
});

test("a source that throws or returns nonsense costs only itself", async (t) => {
  const folders = new Folders(t);
  folders.skill("good", "", "Go.");
  const throwing = { list: () => Promise.reject(new Error("the database is down")) };
  const rack = await folders.open({ sources: [{ name: "a", custom: throwing }, { name: "b", custom: { list: () => 7 } }] });
  assert.deepEqual(names(rack), ["good"]);
  const errors = Object.fromEntries(rack.sources().map((source) => [source.name, source.error]));
  assert.match(errors.a, /the database is down/);
  assert.match(errors.b, /must return a list/);
});

for (const isolated of [false, true]) {
  test(`a vendor's library is mounted, isolated: ${isolated}`, async (t) => {
    const folders = new Folders(t);
    const library = folders.path("libgreeter.so");
    const include = `-I${inRepository("crates/abi/include")}`;
    execFileSync("cc", ["-shared", "-fPIC", include, "-o", library, inRepository("plugins/c-example/greeter.c")]);
    const rack = await folders.open({ sources: [{ name: "vendor", library, isolated }] });
    const source = rack.sources().find(({ name }) => name === "vendor");
    assert.deepEqual([source.state, source.isolated], ["ready", isolated]);
    assert.notEqual((await rack.session().invoke(names(rack)[0])).body, "");
  });
}

test("the racks of a pool each have their own project", async (t) => {
  const [folders, pool] = [new Folders(t), new Pool()];
  folders.skill("shared", "", "Go.");
  folders.write("project/.claude/skills/own/SKILL.md", skillText("", "Go."));
  const racks = await Promise.all(["project", "tmp"].map((cwd) => pool.open(folders.path(cwd), folders.options)));
  assert.deepEqual(racks.map((rack) => names(rack).toSorted()), [["own", "shared"], ["shared"]]);
  await pool.close();
  await assert.rejects(pool.open(), kind("closed"));
});

test("in the sandbox a command cannot write to the home folder", async (t) => {
  const folders = new Folders(t);
  folders.skill("x", "", "!`sh -c 'echo a > ~/escaped; echo b > inside'`");
  const invoked = (await folders.open({ sandbox: true, allow: ["Bash"] })).session().invoke("x");
  const error = await invoked.then(() => undefined, (cause) => cause);
  assert.equal(folders.read("home/escaped"), "");
  // Without bubblewrap, nothing may run at all.
  assert.deepEqual([error?.kind, folders.read("project/inside")], error ? ["sandbox_unavailable", ""] : [undefined, "b\n"]);
});
