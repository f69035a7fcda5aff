// Splits a source into the data that the core reads and the callbacks that stay here.

import { optionsForm } from "./json.js";
import type { Callbacks } from "./native.js";
import type { BodyRequest, CustomSource, Source } from "./options.js";

interface SourceCall {
  source: string;
  name: string;
}

export function mountForm(source: Source): Record<string, unknown> {
  const form = optionsForm(source);
  if ("custom" in source) form.custom = true;
  if ("skills" in source) form.skills = source.skills.map(({ body, ...skill }) => ({ ...skill, computed: body !== undefined }));
  return form;
}

export function sourceCallbacks(sources: Source[]): Callbacks {
  const named = (name: string): Source | undefined => sources.find((source) => source.name === name);
  const custom = (call: SourceCall): CustomSource => (named(call.source) as { custom: CustomSource }).custom;
  return {
    "source.list": (call: SourceCall, signal) => custom(call).list(signal),
    "source.get": (call: SourceCall, signal) => custom(call).get(call.name, signal),
    "source.files": (call: SourceCall, signal) => custom(call).files?.(call.name, signal) ?? {},
    "skill.body": (call: SourceCall & BodyRequest, signal) => {
      const source = named(call.source);
      const skills = source && "skills" in source ? source.skills : [];
      return skills.find((skill) => skill.name === call.skill)?.body?.(call, signal);
    },
  };
}
