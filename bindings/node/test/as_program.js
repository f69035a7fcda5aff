// Answers `list`, `prompt` and `run` as `skillrack --json` does, so that the program's cases also test this package.

import { parseArgs } from "node:util";

import { Rack, SkillrackError } from "skillrack";

const [flag, text, texts] = [{ type: "boolean" }, { type: "string" }, { type: "string", multiple: true, default: [] }];
const lists = { without: texts, deny: texts, touch: texts, "add-dir": texts, "plugin-dir": texts };
const options = { json: flag, trust: flag, bare: flag, "managed-dir": text, as: text, "session-id": text, args: text, ...lists };
const { values: given, positionals: [command, name] } = parseArgs({ options, allowPositionals: true });

const { trust, bare, without, deny } = given;
const places = { managedDir: given["managed-dir"], addDirs: given["add-dir"], pluginDirs: given["plugin-dir"] };
const rack = await Rack.open(".", { trust, bare, without, deny, ...places });
await rack.loadAll();
const session = rack.session({ id: given["session-id"] });
await session.touch(given.touch);

const commands = {
  list: () => ({ skills: session.skills().filter(({ status }) => status === "active"), diagnostics: rack.diagnostics() }),
  prompt: () => session.listing(),
  run: () => session.invoke(name, given.args, { by: given.as }),
};
let reply;
try {
  reply = await commands[command]();
} catch (error) {
  if (!(error instanceof SkillrackError)) throw error;
  [reply, process.exitCode] = [{ error }, 1];
}
const snakeCase = (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const renamed = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [snakeCase(key), inner])) : value;
console.log(JSON.stringify(reply, renamed));
