// Follows one conversation, or one fork, through the SDK's callbacks.

import { generateText, type Instructions, jsonSchema, type PrepareStepFunction, stepCountIs, type Tool, type ToolSet } from "ai";

import type { Settings, SkillsOptions } from "../ai.js";
import { skillTools } from "../index.js";
import type { Reply } from "../native.js";
import { Fork, type Session } from "../session.js";
import { appApproval, type ApprovalCall, type Status } from "./app_approval.js";
import { approvals, instructionsWith, newUserMessage, outputWith, plainOutput } from "./history.js";

/** What the core says to do with a tool call. */
type Step =
  | { action: "run"; input: unknown; isRewritten: boolean; context: string[] }
  | { action: "reply"; text: string; isError: boolean }
  | { action: "ask"; question: string }
  | { action: "fork"; invocation: { fork: Fork } };

/** Texts to add to a tool's result, and what takes its place if not null. */
interface Amendment {
  added: string[];
  output: unknown;
}

type Options = Pick<SkillsOptions, "onSave" | "budget" | "forkModel"> & { isFork?: boolean };
type StepOptions = Parameters<PrepareStepFunction<ToolSet>>[0];

const SKILL_TOOLS = skillTools.map((tool) => tool.name);
/** A fork also has a token budget and a deadline, which usually end it first. */
const MAX_FORK_STEPS = 200;
/** What a fork's agent takes over from the app's settings. The prompt, the output and the callbacks are not its own. */
const FORK_SETTINGS = ["tools", "activeTools", "toolApproval", "toolsContext", "runtimeContext", "providerOptions"];

export class Conversation {
  readonly #session: Session;
  readonly #app: Settings;
  readonly #options: Options;
  /** By call id, what was decided before the SDK runs the tool. */
  readonly #decided = new Map<string, Reply<Step>>();
  /** By call id, what hooks make of a result. */
  readonly #amendments = new Map<string, Amendment>();
  /** The app's own. The SDK would hand back ours, with the listing in them. */
  #instructions: Instructions | undefined;
  /** The SDK shows a tool's error to the model and goes on, so one that must end the run waits here. */
  #failure: unknown;
  #saving: Promise<unknown> = Promise.resolve();

  constructor(session: Session, app: Settings, options: Options) {
    this.#session = session;
    this.#app = app;
    this.#options = options;
  }

  settings(): Required<Pick<Settings, "tools" | "toolApproval" | "prepareStep">> & Pick<Settings, "activeTools"> {
    const tools: ToolSet = {};
    for (const [name, tool] of Object.entries(this.#app.tools ?? {})) {
      if (SKILL_TOOLS.includes(name)) throw new TypeError(`the tool name ${name} is skillrack's`);
      tools[name] = this.#guarded(name, tool);
    }
    for (const { name, description, inputSchema } of skillTools) {
      const execute: Tool["execute"] = (_, { toolCallId, abortSignal }) => this.#answer(toolCallId, abortSignal);
      tools[name] = { description, inputSchema: jsonSchema(inputSchema), execute };
    }
    return {
      tools,
      activeTools: this.#app.activeTools?.concat(SKILL_TOOLS),
      toolApproval: (call: ApprovalCall) => this.#approve(call),
      prepareStep: (step) => this.#prepare(step),
    };
  }

  async #prepare(step: StepOptions): Promise<Awaited<ReturnType<PrepareStepFunction<ToolSet>>>> {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
    this.#amendments.clear();
    if (step.stepNumber === 0) {
      this.#instructions = step.initialInstructions;
      if (!this.#options.isFork) await this.#beginRun(step);
    }
    const own = await this.#app.prepareStep?.({ ...step, instructions: this.#instructions });
    this.#instructions = own?.instructions ?? own?.system ?? this.#instructions;
    const listing = this.#session.handle.now<string>("system_prompt", this.#options.budget).value;
    return { ...own, instructions: instructionsWith(this.#instructions, listing) };
  }

  async #beginRun({ initialMessages }: StepOptions): Promise<void> {
    const message = newUserMessage(initialMessages);
    if (message !== undefined) this.#session.beginTurn(message);
    // The SDK itself tells the model of a call that the user has refused.
    const answers = approvals(initialMessages);
    for (const { id, callId } of this.#session.openRequests()) {
      if (answers.get(callId ?? "") === false) await this.#session.answer(id, false).catch(() => "it was outdated");
    }
    await this.#save();
  }

  async #approve(call: ApprovalCall): Promise<Status> {
    const { toolName: tool, toolCallId: callId, input } = call.toolCall;
    const isOurs = SKILL_TOOLS.includes(tool);
    const approval = approvals(call.messages).get(callId);
    const byApp = await appApproval(this.#app, call);
    if (byApp.type === "denied") return byApp;
    // Deciding on a skill runs its commands, so that waits until the app has its own answer.
    if (byApp.type === "user-approval" && (this.#options.isFork || (isOurs && !approval))) return this.#ask(byApp.reason);

    const signal = this.#app.abortSignal;
    const decided = await this.#session.handle.call<Step>("before_step", { tool, input, callId, approval, signal });
    await this.#save();
    const step = decided.value;
    // Once a run has resumed, the SDK takes anything but a denial for a yes.
    if (step.action === "ask") return approval ? { type: "denied", reason: step.question } : this.#ask(step.question);
    if (step.action === "reply" && !isOurs) return { type: "denied", reason: step.text };
    if (step.action === "run" && step.isRewritten && !this.#app.tools?.[tool]?.execute) {
      return { type: "denied", reason: "a hook changed its input, and the tool runs elsewhere" };
    }
    this.#decided.set(callId, decided);
    return byApp;
  }

  #ask(reason = "it needs approval"): Status {
    return this.#options.isFork ? { type: "denied", reason } : { type: "user-approval", reason };
  }

  #take(callId: string): Reply<Step> {
    const decided = this.#decided.get(callId);
    if (!decided) throw new Error("this call was not checked: pass your own `toolApproval` to `withSkills`");
    this.#decided.delete(callId);
    return decided;
  }

  async #answer(callId: string, signal: AbortSignal | undefined): Promise<string> {
    const { value: step, handle } = this.#take(callId);
    if (step.action === "fork") return this.#runFork(new Fork(step.invocation.fork, handle), signal);
    const { text, isError } = step as Step & { action: "reply" };
    if (isError) throw new Error(text);
    return text;
  }

  async #runFork(fork: Fork, signal: AbortSignal | undefined): Promise<string> {
    const { budget, forkModel } = this.#options;
    const inherited = Object.fromEntries(Object.entries(this.#app).filter(([key]) => FORK_SETTINGS.includes(key)));
    const result = await fork.run(
      async (task, abortSignal) => {
        const app = { ...inherited, model: forkModel?.(task) ?? this.#app.model, abortSignal };
        const { text, usage } = await generateText({
          ...app,
          ...new Conversation(fork.session, app, { budget, forkModel, isFork: true }).settings(),
          prompt: task.prompt,
          stopWhen: stepCountIs(MAX_FORK_STEPS),
          onStepEnd: (step) => fork.progress({ tokens: step.usage.totalTokens }),
        });
        return { text, tokens: usage.totalTokens };
      },
      { signal },
    );
    await this.#save();
    return result.text;
  }

  #guarded(name: string, tool: Tool): Tool {
    const { execute, toModelOutput } = tool;
    if (!execute) return tool;
    return {
      ...tool,
      execute: (given, options) => {
        const { input, isRewritten, context } = this.#take(options.toolCallId).value as Step & { action: "run" };
        const finish = (response: unknown): Promise<void> => this.#finish(name, input, options.toolCallId, response, context);
        // A schema may have turned the input into values that JSON cannot carry, such as dates.
        return followedBy(execute.call(tool, isRewritten ? input : given, options), finish);
      },
      toModelOutput: async (result) => {
        const { added = [], output = null } = this.#amendments.get(result.toolCallId) ?? {};
        const own = output === null ? await toModelOutput?.call(tool, result) : undefined;
        return outputWith(own ?? plainOutput(output ?? result.output), added);
      },
    } as Tool;
  }

  async #finish(tool: string, input: unknown, callId: string, response: unknown, context: string[]): Promise<void> {
    try {
      const after = await this.#session.handle.value<Amendment>("after_step", { tool, input, callId, response });
      this.#amendments.set(callId, { ...after, added: [...context, ...after.added] });
      await this.#save();
    } catch (error) {
      this.#failure = error;
    }
  }

  /** Tools run side by side, and an earlier state must not be stored over a later one. */
  #save(): Promise<unknown> {
    const save = (): unknown => this.#options.onSave?.(this.#session.save());
    this.#saving = this.#saving.then(save, save);
    return this.#saving;
  }
}

/** Calls `finish` with a tool's last output, and leaves a tool that streams a tool that streams. */
function followedBy(result: unknown, finish: (output: unknown) => Promise<void>): unknown {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) {
    return Promise.resolve(result).then((output) => finish(output).then(() => output));
  }
  return (async function* () {
    let last: unknown;
    for await (last of result as AsyncIterable<unknown>) yield last;
    await finish(last);
  })();
}
