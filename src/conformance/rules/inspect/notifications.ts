// Progress, logging, cancellation and subscriptions.
import { at, metaKeys } from "../../../client/message.ts";
import { logLevels, modern, tasksExtension } from "../../shapes/revisions.ts";
import type { Conversation } from "../conversation.ts";
import { type Call, clientCapabilities, type Inspector, type Notice } from "../model.ts";
import type { Check } from "../tally.ts";
import { fields, items, quote } from "../values.ts";

/** The member of a subscription's filter that asks for each notification. */
const askedBy = new Map([
  ["notifications/tools/list_changed", "toolsListChanged"],
  ["notifications/prompts/list_changed", "promptsListChanged"],
  ["notifications/resources/list_changed", "resourcesListChanged"],
  ["notifications/resources/updated", "resourceSubscriptions"],
  ["notifications/tasks", "taskIds"],
]);

const isListen = (call: Call | undefined): call is Call => call?.method === "subscriptions/listen";
const isOn = (value: unknown): boolean => value === true || items(value).length > 0;
const severity = (level: unknown): number => (logLevels as readonly unknown[]).indexOf(level);

function checkProgress({ params, call, scope, exchange, check }: Notice, link: Conversation): void {
  const { progressToken: token, progress } = params;
  const { tokens } = link.ledger({ exchange, scope });
  if (token === undefined) return;
  const hasEnded = call?.taskId === undefined ? call?.settled : scope.finishedTasks.has(call.taskId);
  if (!call || (hasEnded && !call.sharesToken && call.sharesId === undefined)) {
    if (!call && !tokens.has(token))
      check("progress-token", !tokens.forgot && `No request gave the token ${quote(token)}.`);
    // On another stream, it may have been sent before the response that overtook it.
    else if (!exchange || exchange.answered)
      check("progress-token", `Progress for ${quote(token)} came after its request had ended.`);
    return;
  }
  check("progress-token", false);
  if (exchange)
    check("http-related", call !== exchange.call && `Progress for ${quote(token)} came on another request's stream.`);
  if (typeof progress !== "number" || call.sharesToken) return;
  if (call.progress !== undefined)
    check("progress-increases", progress <= call.progress && `Progress went from ${call.progress} to ${progress}.`);
  call.progress = progress;
}

function checkLog({ params, call, scope, revision, exchange, check }: Notice, link: Conversation): void {
  // Some libraries log what they cannot parse. Only a client that broke the rules first ever sees that message.
  const provoked = link.malformed.find(({ fault, wasLogged }) => fault && fault !== "batch" && !wasLogged);
  if (provoked) provoked.wasLogged = true;
  else if (scope.server && revision)
    check("logging-declared", !scope.server.logging && "A log message was sent, but logging is not declared.");
  let level = scope.logLevel;
  if (revision === modern) {
    // A pipe does not show which request a log message is for, so the most talkative one counts.
    const levels = exchange || call ? [call?.meta[metaKeys.logLevel]] : link.logLevelsInUse();
    level = logLevels.find((known) => levels.includes(known));
    check("log-requested", (level === undefined || isListen(call)) && "No running request asked for this log message.");
  }
  if (level !== undefined && severity(params.level) >= 0 && revision)
    check(
      "log-level",
      severity(params.level) < severity(level) && `A message at ${params.level} came, though the level is ${level}.`,
    );
}

function checkCancellation(
  { params: { requestId }, scope, revision, exchange, check }: Notice,
  link: Conversation,
): void {
  if (requestId === undefined || !revision) return;
  const { open } = link.ledger({ exchange, scope });
  const subscription = exchange?.call ?? open.get(requestId);
  if (revision !== modern) {
    check("cancel-target", scope.serverRequests.lacks(requestId) && `The server sent no request ${quote(requestId)}.`);
  } else if (isListen(subscription) && subscription.id === requestId) {
    check("cancel-target", false);
    subscription.tornDown = true;
  } else if (!link.endedSubscriptions.has(requestId))
    check("cancel-target", `${quote(requestId)} is not a subscription.`);
}

function checkSubscription({ method, params, call, check }: Notice): void {
  const id = at(params, "_meta", metaKeys.subscriptionId);
  if (!isListen(call) || call.id !== id || call.settled) {
    const problem = id === undefined ? "has no subscription id" : `is not on an open subscription ${quote(id)}`;
    check("subscription-id", `${method} ${problem}.`);
    return;
  }
  check("subscription-id", false);
  const filter = fields(call.params.notifications);
  const member = askedBy.get(method);
  if (member) {
    check("subscription-acknowledged", !call.acknowledged && `${method} came before the acknowledgment.`);
    check("subscription-filter", !isOn(filter[member]) && `${method} was not asked for.`);
    return;
  }
  check("subscription-acknowledged", call.acknowledged && "The subscription was acknowledged twice.");
  call.acknowledged = true;
  const extra = [...askedBy.values()].find((kind) => isOn(at(params, "notifications", kind)) && !isOn(filter[kind]));
  check("subscription-filter", extra && `The acknowledgment has ${extra}, which was not asked for.`);
  if (isOn(filter.taskIds) && at(call.scope.server, "extensions", tasksExtension))
    check(
      "tasks-client-declared",
      !at(clientCapabilities(call), "extensions", tasksExtension) &&
        "A subscription to tasks was accepted without the extension.",
    );
}

/** A message may cross its cancellation, so it counts only once the server has answered something sent later. */
function checkCancelled(call: Call | undefined, link: Conversation, what: string, check: Check): void {
  if (call?.cancelledAt === undefined || call.exchange || call.cancelledAt > link.lastAnswered) return;
  check("cancelled-silence", `${what} came for a cancelled request.`);
  if (what === "A response") check("cancelled-no-response", "A cancelled request got a response.");
}

export function inspectNotifications(currentLink: () => Conversation): Inspector {
  return {
    reply({ call, result, error, check }) {
      const link = currentLink();
      checkCancelled(call, link, "A response", check);
      if (result && call.method === "logging/setLevel") call.scope.logLevel = logLevels[severity(call.params.level)];
      if (!isListen(call)) return;
      link.endedSubscriptions.set(call.id, true);
      const promisesChanges = Object.values(fields(call.scope.server)).some(
        (one) => at(one, "listChanged") || at(one, "subscribe"),
      );
      if (error?.code === -32601 && promisesChanges)
        check(
          "subscription-acknowledged",
          "The server declares change notifications, but has no subscriptions/listen.",
        );
      if (!result) return;
      check("subscription-acknowledged", !call.acknowledged && "The subscription ended without an acknowledgment.");
      check("subscription-end", false);
    },

    notice(notice) {
      const { method, revision, call, check } = notice;
      const link = currentLink();
      if (method === "notifications/cancelled") return checkCancellation(notice, link);
      checkCancelled(call, link, method, check);
      if (method === "notifications/progress") checkProgress(notice, link);
      else if (method === "notifications/message") checkLog(notice, link);
      else if (revision === modern && (askedBy.has(method) || method === "notifications/subscriptions/acknowledged"))
        checkSubscription(notice);
    },
  };
}
