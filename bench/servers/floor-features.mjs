// The floor's part in the wide rows: the least code that gives the same answers. It runs Zod where a row is about
// checking, which is on structured output and on the answer to a question. It signs nothing, and has no limits or timers.
import * as f from "./features.mjs";
import { setup, text } from "./tools.mjs";

const reply = (peer, id, result) => peer.reply(JSON.stringify({ jsonrpc: "2.0", id, result }));
const notification = (method, params) => JSON.stringify({ jsonrpc: "2.0", method, params });
const nameIn = (answer) => text(f.Name.parse(answer.content).name);

const elicitation = { method: "elicitation/create", params: f.question };
const prefixes = new Set(f.templates.map((template) => template.replace("{item}", "")));
const askers = new Map();
const tasks = new Map();
const listeners = [];

const tools = {
  add_later: (params, peer, id) => void f.addLater(params.arguments).then((sum) => reply(peer, id, text(sum))),
  orders(params, peer, id) {
    // The reply holds the value twice, but it need only be stringified once.
    const json = JSON.stringify(f.Orders.parse(f.orders(params.arguments)));
    const content = JSON.stringify(text(json).content);
    peer.reply(`{"jsonrpc":"2.0","id":${id},"result":{"content":${content},"structuredContent":${json}}}`);
  },
  count({ arguments: { size: total }, _meta: { progressToken } }, peer) {
    for (let progress = 1; progress <= total; progress++) {
      peer.send(notification("notifications/progress", { progressToken, progress, total }));
    }
    return text("Counted.");
  },
  ask({ inputResponses }, peer, id) {
    if (inputResponses) return nameIn(inputResponses.name);
    if (setup.era === "modern") return { resultType: "input_required", inputRequests: { name: elicitation } };
    askers.set(id, peer);
    peer.send(JSON.stringify({ jsonrpc: "2.0", id, ...elicitation }));
  },
  job(params) {
    const now = new Date().toISOString();
    const task = { taskId: crypto.randomUUID(), status: "working", createdAt: now, lastUpdatedAt: now, ttlMs: 3.6e6 };
    tasks.set(task.taskId, task);
    f.addLater(params.arguments).then((sum) => Object.assign(task, { status: "completed", result: text(sum) }));
    return { resultType: "task", ...task };
  },
  touch() {
    for (const { peer, update } of listeners) peer.send(update);
    return text("Touched.");
  },
};

export const methodsBeside = ({ "tools/call": callPlainTool }) => ({
  "tools/call": (params, peer, id) => (tools[params.name] ?? callPlainTool)(params, peer, id),
  "prompts/get": (params) => f.report(params.arguments),
  "resources/read"({ uri }) {
    const end = uri.lastIndexOf("/") + 1;
    return prefixes.has(uri.slice(0, end)) && f.contents(uri, decodeURIComponent(uri.slice(end)));
  },
  "tasks/get"({ taskId }) {
    const task = tasks.get(taskId);
    if (task.result) tasks.delete(taskId);
    return task;
  },
  "subscriptions/listen"({ notifications }, peer, id) {
    const _meta = { "io.modelcontextprotocol/subscriptionId": id };
    const params = { uri: notifications.resourceSubscriptions[0], _meta };
    listeners.push({ peer, update: notification("notifications/resources/updated", params) });
    peer.send(notification("notifications/subscriptions/acknowledged", { notifications, _meta }));
  },
  /** A legacy client's answer to a question. */
  response(answer, peer, id) {
    peer.reply("");
    reply(askers.get(id), id, nameIn(answer));
    askers.delete(id);
  },
});
