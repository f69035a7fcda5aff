// The core speaks JSON in snake case, and JavaScript expects camel case.

import { SkillrackError } from "./error.js";
import type { Skill } from "./types.js";

/** Keys whose values belong to a user or a model, and so keep their spelling. */
const VERBATIM = new Set(
  "attributes config env input input_schema metadata original_input unknown updated_tool_output variables".split(" "),
);

export function fromCore<T>(json: string): T {
  return camelCased(JSON.parse(json)) as T;
}

interface SkillForm extends Omit<Skill, "whenToUse" | "argumentHint" | "userInvocable" | "modelInvocable"> {
  when_to_use: string | null;
  argument_hint: string | null;
  user_invocable: boolean;
  model_invocable: boolean;
}

/** Does as `fromCore`. A rack returns thousands of skills, and a literal is several times faster to build. */
export function skillsFromCore(json: string): Skill[] {
  return (JSON.parse(json) as SkillForm[]).map((form) => {
    const skill: Skill = {
      name: form.name,
      alias: form.alias,
      description: form.description,
      whenToUse: form.when_to_use,
      argumentHint: form.argument_hint,
      source: form.source,
      path: form.path,
      status: form.status,
      userInvocable: form.user_invocable,
      modelInvocable: form.model_invocable,
    };
    if (form.causes) skill.causes = form.causes;
    return skill;
  });
}

function camelCased(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(camelCased);
  const result: Record<string, unknown> = {};
  for (const key in value) {
    const inner = (value as Record<string, unknown>)[key];
    result[camelCase(key)] = typeof inner !== "object" || VERBATIM.has(key) ? inner : camelCased(inner);
  }
  return result;
}

/** A listing of thousands of skills has the same few keys in each. */
const camelCaseOf = new Map<string, string>();
const MAX_KEPT_KEYS = 1000;

function camelCase(key: string): string {
  let name = camelCaseOf.get(key);
  if (name === undefined) {
    name = key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    if (camelCaseOf.size < MAX_KEPT_KEYS) camelCaseOf.set(key, name);
  }
  return name;
}

/** Renames an object's own keys, and none inside it. A callback is asked for with `true`, so a misspelt one is refused. */
export function optionsForm(options: object): Record<string, unknown> {
  const rename = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const entries = Object.entries(options).map(([key, value]) => [rename(key), typeof value === "function" || value]);
  return Object.fromEntries(entries);
}

export function toCore(value: unknown): string {
  try {
    return JSON.stringify(value, plain) ?? "null";
  } catch (cause) {
    throw new SkillrackError({ kind: "invalid_input", message: `cannot be written as JSON: ${String(cause)}` });
  }
}

function plain(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // A Buffer has been through its own `toJSON` by now.
  const original = this[key];
  if (original instanceof Uint8Array) return { base64: Buffer.from(original).toString("base64") };
  // Half of a surrogate pair has no UTF-8 form.
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\uFFFD") : value;
}
