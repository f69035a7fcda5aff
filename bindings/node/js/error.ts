import type { OpenRequest } from "./types.js";

/** A refusal or a failure. Branch on its `kind`: the wording of the message may change. */
export class SkillrackError extends Error {
  override readonly name = "SkillrackError";
  /** Such as `unknown_skill`, `permission_required`, `cancelled`, `closed` or `callback_failed`. */
  readonly kind: string;
  /** What the user can do about it. */
  readonly hint: string | null;
  /** Allow rules that together would have permitted the call. */
  readonly suggestions: string[];
  /** The question that the call waits on, in a session with `deferApprovals`. */
  readonly request: OpenRequest | null;

  /** @internal */
  constructor(form: Pick<SkillrackError, "kind" | "message"> & Partial<SkillrackError>) {
    super(form.message);
    this.kind = form.kind;
    this.hint = form.hint ?? null;
    this.suggestions = form.suggestions ?? [];
    this.request = form.request ?? null;
  }
}
