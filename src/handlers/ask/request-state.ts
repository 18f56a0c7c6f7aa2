// 2026-07-28 basic/patterns/mrtr: between rounds the client holds the state, so it is signed and bound to its request.

import type { Call } from "../../kernel/call.ts";
import { invalidParams } from "../../protocol/errors.ts";
import { sortKeys } from "../../protocol/json.ts";
import type { JsonObject, MaybePromise } from "../../protocol/types.ts";

export interface RequestState {
  expires: number;
  /** The message of each question that was put, and a checksum of all of it. An answer counts only while both hold. */
  asked: JsonObject;
  checksums?: JsonObject;
  answers: JsonObject;
  /** The confirmation that was put to the user. */
  ticket?: Ticket;
}

export interface Ticket {
  id: string;
  /** The store that will remember its use. */
  store: string;
}

export type Sign = (text: string) => MaybePromise<string>;

function textToSign({ services, context: { caller, method, params } }: Call, payload: string): string {
  const request = [services.options.name, caller.id, method, params.name, params.uri, params.arguments ?? {}];
  // A client may reorder the keys of the arguments between rounds.
  return JSON.stringify(request, sortKeys) + payload;
}

/** Takes the same time wherever the two differ. */
function equal(expected: string, given: string): boolean {
  let difference = expected.length ^ given.length;
  for (let index = 0; index < expected.length; index++)
    difference |= expected.charCodeAt(index) ^ given.charCodeAt(index);
  return difference === 0;
}

export async function sealState(call: Call, sign: Sign, state: RequestState): Promise<string> {
  const payload = JSON.stringify(state);
  return `${payload} ${await sign(textToSign(call, payload))}`;
}

export async function openState(call: Call, sign: Sign, sealed: unknown): Promise<RequestState> {
  const text = typeof sealed === "string" ? sealed : "";
  const split = text.lastIndexOf(" ");
  const payload = text.slice(0, split);
  if (!equal(await sign(textToSign(call, payload)), text.slice(split + 1))) {
    throw invalidParams("requestState was changed, or belongs to another request or caller. Start again without it.");
  }
  const state: RequestState = JSON.parse(payload);
  if (state.expires < Date.now()) throw invalidParams("requestState has expired. Start again without it.");
  return state;
}
