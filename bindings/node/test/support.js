import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

import { Rack } from "skillrack";

export const skillText = (header, body) => `---\ndescription: A test skill.\n${header}\n---\n${body}`;
export const hooks = (event, command, matcher) => ({ [event]: [{ matcher, hooks: [{ type: "command", command }] }] });
/** Matches an error of this kind, for `assert.rejects`. */
export const kind = (name) => ({ name: "SkillrackError", kind: name });

/** A home, a managed folder and a project that go when the test ends. */
export class Folders {
  constructor(test) {
    this.test = test;
    this.root = realpathSync(mkdtempSync(join(tmpdir(), "skillrack-")));
    this.racks = [];
    for (const name of ["home", "managed", "project", "tmp"]) mkdirSync(this.path(name));
    test.after(async () => {
      await Promise.all(this.racks.map((rack) => rack.close()));
      rmSync(this.root, { recursive: true, force: true });
    });
    const env = { HOME: this.path("home"), TMPDIR: this.path("tmp"), PATH: process.env.PATH };
    this.options = { inheritEnv: false, env, managedDir: this.path("managed"), without: ["bundled"] };
  }

  path(relative) {
    return join(this.root, relative);
  }

  write(relative, text) {
    mkdirSync(dirname(this.path(relative)), { recursive: true });
    writeFileSync(this.path(relative), text);
    return this.path(relative);
  }

  read(relative) {
    return readFileSync(this.path(relative), { encoding: "utf8", flag: "a+" });
  }

  skill(name, header, body) {
    this.write(`home/.claude/skills/${name}/SKILL.md`, skillText(header, body));
  }

  settings(settings) {
    this.write("home/.claude/settings.json", JSON.stringify(settings));
  }

  async open(options = {}) {
    const rack = await Rack.open(this.path("project"), { ...this.options, ...options });
    this.racks.push(rack);
    return rack;
  }

  /** Runs a module in a new Node, with `open(options)` in scope. It must exit by itself, and with 0. */
  inNewProcess(code) {
    const open = `import { Rack } from "skillrack";
      const open = (more) => Rack.open(${JSON.stringify(this.path("project"))}, { ...${JSON.stringify(this.options)}, ...more });`;
    const options = { cwd: import.meta.dirname, timeout: 120_000 };
    return promisify(execFile)(process.execPath, ["--expose-gc", "--input-type=module", "-e", open + code], options);
  }
}

export async function until(condition) {
  const deadline = Date.now() + 60_000;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`never true: ${condition}`);
    await setTimeout(10);
  }
}

export function isRunning(pid) {
  try {
    return !readFileSync(`/proc/${Number(pid)}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}
