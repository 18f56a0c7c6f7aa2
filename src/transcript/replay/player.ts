// Plays a transcript: sends each client step once every server step before it has arrived, and compares.
//
// The Stage sends, and files what comes back in its Inbox under a key such as "reply 2". For each server step, the
// Player takes the next arrival with that step's key, so replies to different requests may come in any order. Whatever
// is still in the inbox at the end is something that the transcript does not have.
import { describeEnd } from "../../client/channel.ts";
import { at, isObject, isReply, isRequest, stringAt } from "../../client/message.ts";
import { isEventStream, type Target, type WireEvent, type WireMessage } from "../../client/wire.ts";
import { onTrial } from "../pattern.ts";
import { messageOf, Threads } from "../threads.ts";
import type { Step, Transcript } from "../transcript.ts";
import { ReplayCaptures } from "../varying.ts";
import { compareHead, compareMessage, describeMismatch, mayBeChance, summarise } from "./compare.ts";
import { type Arrival, isLog, logKey } from "./inbox.ts";
import { Logs } from "./logs.ts";
import type { Playback, Played, PlayOptions } from "./playback.ts";
import { type Sent, Stage } from "./stage.ts";
import { awaitTask } from "./tasks.ts";

/** Thrown to end a replay that cannot go on. The reason is already a finding. */
const stop = Symbol("stop");
const mostTimeouts = 3;
const mostDetailed = 1000;
/** A server sends these of its own accord. That a call was running at the time is chance. */
const unprompted = new Set<unknown>(["ping", "roots/list"]);

class Player {
  readonly result: Playback = {
    findings: [],
    completed: false,
    played: new Map(),
    extras: [],
    captures: new ReplayCaptures(),
  };
  readonly stage: Stage;
  readonly #transcript: Transcript;
  readonly #options: PlayOptions;
  readonly #optional = new Map<string, Step[]>();
  readonly #logs: Logs;
  #current: Step | undefined;
  #lastSentAt = 0;
  #timeouts = 0;

  constructor(transcript: Transcript, target: Target, options: PlayOptions) {
    const { timeoutMs = 10_000, env } = options;
    this.#transcript = transcript;
    this.#options = options;
    const valueFor = (name: string): unknown => {
      if (this.result.captures.has(name)) return this.result.captures.get(name);
      const variable = name.slice("env:".length);
      if (name.startsWith("$")) this.#stop(`The replay stops here: the server gave no value for {{${name}}}.`);
      if (env?.[variable] !== undefined) return env[variable];
      throw new Error(
        `${transcript.name}:${this.#current?.number}: Set the variable ${variable}, which this line sends.`,
      );
    };
    this.stage = new Stage(transcript, target, valueFor, timeoutMs);
    this.#logs = new Logs(this.stage, {
      fits: (step, arrival) => this.#fits(step, arrival),
      excuse: (arrival) => this.#excuse(logKey, arrival),
      compare: (step, { event }) => this.#compare(step, event as WireMessage),
    });
  }

  async run(canEndInput: boolean): Promise<void> {
    const { stage, result } = this;
    const threads = new Threads();
    try {
      for (const written of this.#transcript.steps) {
        const step = this.#options.prepare?.(written) ?? written;
        this.#current = step;
        result.captures.remember(step.line.seen);
        const thread = threads.add(step);
        const request = thread && stage.sent.get(thread);
        if (step.from === "client") {
          const closesInput = step.line.end !== undefined && step.exchange === undefined;
          if (closesInput && !canEndInput) break;
          if (this.#logs.isExpecting) await this.#logs.wait(closesInput || step.line.http?.method === "DELETE");
          // The half puts it after all that has arrived so far, and before whatever comes next.
          result.played.set(step, { order: stage.order + 0.5 });
          this.#lastSentAt = stage.order;
          await stage.play(step, request);
        } else if (step.line.end) await this.#expectEnd(step, request);
        else if (step.from) await this.#expect(step, request);
      }
      await this.#logs.wait(true);
      result.completed = true;
    } catch (error) {
      if (error !== stop) throw error;
    }
    this.#reportLogs();
    this.#reportLeftovers();
  }

  #report(message: string, events: (WireEvent | undefined)[] = [], step = this.#current): void {
    const shown = this.#isDetailed() ? events.filter((event) => event !== undefined) : [];
    this.result.findings.push({ message, line: step?.number, events: shown });
  }

  #isDetailed(): boolean {
    return !this.#options.isBrief || this.result.findings.length < mostDetailed;
  }

  #stop(message: string, ...events: (WireEvent | undefined)[]): never {
    this.#report(message, events);
    throw stop;
  }

  async #expectEnd(step: Step, request: Sent | undefined): Promise<void> {
    const { stage } = this;
    // An exit cannot be seen over HTTP, nor the end of a stream anywhere else.
    if (stage.overHttp !== (step.exchange !== undefined)) return;
    const hasEnded = (): boolean => (request ? request.finished : stage.ended !== undefined);
    const complaint = `The ${request ? "response" : "server"} did not end within ${stage.timeoutMs / 1000} s.`;
    if (!(await stage.inbox.until(hasEnded, stage.timeoutMs))) this.#stop(complaint, request?.event);
    this.result.played.set(step, { order: stage.order + 0.5, event: stage.ended });
    const { code } = step.line;
    if (code !== undefined && stage.ended && stage.ended.code !== code)
      this.#report(`Expected the server to end with ${code}, but it ${describeEnd(stage.ended)}.`);
  }

  async #expect(step: Step, request: Sent | undefined): Promise<void> {
    const { stage } = this;
    const played: Played = { order: stage.order };
    this.result.played.set(step, played);
    if (stage.playsHttp && step.line.http && request) await this.#expectHead(step, request, played);
    const message = messageOf(step);
    if (step.body === null || (!stage.playsHttp && typeof step.body === "string" && step.body.trim() === "")) return;
    // A reply is found by its id, so a placeholder there stands for the id that was sent.
    const hasLooseId = isObject(message) && !isRequest(message) && stringAt(message, "id")?.includes("{{");
    const key = stage.keyOf(hasLooseId ? { id: at(request?.message, "id") } : message, request?.exchange);
    if (step.line.optional) {
      this.#optional.set(key, [...(this.#optional.get(key) ?? []), step]);
      return;
    }
    if (isLog(message)) return this.#logs.expect(step);
    const owner = stage.playsHttp || !unprompted.has(at(message, "method")) ? request : undefined;
    let arrival = await stage.next(key, owner);
    while (arrival && this.#optional.has(key) && !this.#fits(step, arrival) && this.#excuse(key, arrival))
      arrival = await stage.next(key, owner);
    if (!arrival) return this.#reportMissing(step, owner, played);
    let event: WireMessage | undefined = arrival.event as WireMessage;
    played.order = arrival.order;
    if (owner && at(owner.message, "method") === "tasks/get") event = await awaitTask(stage, step, owner, event);
    arrival.event.line = step.number;
    if (event) this.#compare(step, event, owner);
    if (!owner || arrival.event.exchange !== owner.exchange) return;
    if (arrival.order < owner.latest)
      this.#report("This came before a message that it should follow.", [owner.event, arrival.event]);
    owner.latest = Math.max(owner.latest, arrival.order);
    if (isReply(message) && at(arrival.event, "message", "id") === at(owner.message, "id")) stage.release(owner);
  }

  #compare(step: Step, event: WireMessage, request?: Sent): void {
    const { captures, played } = this.result;
    event.line = step.number;
    const found = compareMessage(step, event, captures);
    if (found.length === 0) return;
    if (!this.#isDetailed()) return this.#report("The server's answer differs.", [], step);
    (played.get(step) as Played).event = event;
    this.result.mayVary ||= found.some(mayBeChance);
    this.#report(describeMismatch(found, messageOf(step), event.message), [request?.event, event], step);
    this.#options.onDifference?.(step, event, captures);
  }

  #reportLogs(): void {
    for (const step of this.#logs.finish(this.result.completed)) {
      (this.result.played.get(step) as Played).missing = true;
      this.#report(`Expected ${summarise(messageOf(step))}, but it never came.`, [], step);
    }
  }

  async #expectHead(step: Step, request: Sent, played: Played): Promise<void> {
    const arrival = await this.stage.next(`${request.exchange} head`, request);
    if (arrival?.event.kind !== "response")
      this.#stop(`Expected an HTTP response, but ${this.#silence(request)}.`, request.event);
    const { event, order } = arrival;
    [event.line, played.order] = [step.number, order];
    const found = compareHead(step, event, this.result.captures);
    if (found.length > 0) {
      played.head = event;
      this.#report(describeMismatch(found), [request.event, event]);
    }
    if (!isEventStream(event.headers)) await this.stage.inbox.until(() => request.finished, this.stage.timeoutMs);
  }

  #silence(request: Sent | undefined): string {
    const end = this.stage.ended ?? (request?.end?.error ? request.end : undefined);
    if (end) return `the server ${describeEnd(end)}`;
    return request?.finished
      ? "the server finished without it"
      : `it did not come within ${this.stage.timeoutMs / 1000} s`;
  }

  #reportMissing(step: Step, request: Sent | undefined, played: Played): void {
    const message = messageOf(step);
    played.missing = true;
    this.#report(`Expected ${summarise(message)}, but ${this.#silence(request)}.`, [request?.event]);
    if (this.stage.ended || request?.end?.error || isRequest(message)) throw stop;
    if (request?.finished) return;
    // A server that has stopped answering would cost the whole timeout at every step.
    if (at(message, "method") === undefined || ++this.#timeouts === mostTimeouts) throw stop;
  }

  #fits(step: Step, { event }: Arrival): boolean {
    return compareMessage(step, event as WireMessage, onTrial(this.result.captures)).length === 0;
  }

  /** Whether an optional step accounts for this arrival. Each accounts for one. */
  #excuse(key: string, arrival: Arrival): boolean {
    const steps = this.#optional.get(key) ?? [];
    const index = steps.findIndex((step) => this.#fits(step, arrival));
    if (index >= 0) steps.splice(index, 1);
    return index >= 0;
  }

  #reportLeftovers(): void {
    const { stage, result } = this;
    const leftovers = stage.inbox.leftovers();
    const played = leftovers.length > 0 ? [...result.played] : [];
    let index = 0;
    for (const [key, arrival] of leftovers) {
      const { event, order } = arrival;
      if (event.kind !== "message" || (event.text === "" && !event.flaw)) continue;
      if (stage.cancelledProgress.has(key) || this.#excuse(key, arrival)) continue;
      // What answers the last request of a recording that was cut short may have been in the part that is lost.
      if (this.#transcript.torn !== undefined && order > this.#lastSentAt) continue;
      while (index < played.length - 1 && (played[index]?.[1].order ?? 0) < order) index++;
      this.#current = played[index]?.[0];
      const verb = result.completed
        ? "The transcript does not have"
        : "Before the replay stopped, the server also sent";
      this.#report(`${verb} ${summarise(event.message)}.`, [event]);
      result.extras.push({ ...arrival, exchange: stage.transcriptExchange(event) });
    }
    result.findings.sort((left, right) => (left.line ?? 0) - (right.line ?? 0));
  }
}

/** Rejects if the server cannot be started or reached. */
export async function play(transcript: Transcript, target: Target, options: PlayOptions = {}): Promise<Playback> {
  const player = new Player(transcript, target, options);
  await player.stage.open(target, options.onEvent);
  try {
    await player.run(target.transport === "stdio" || target.transport === "memory");
  } finally {
    player.stage.inbox.close();
    await player.stage.link.close();
  }
  return player.result;
}
