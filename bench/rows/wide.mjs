// Each feature through each interface, small and larger.
import { either, nearFloor, times } from "../goals.mjs";
import { ANSWER, withResolvers } from "../load/client.mjs";
import { apart, expect, startUp } from "../measures.mjs";
import { add, call, echo, fewAtOnce, inTurn, listTools, rowsOf, textOf, varied } from "./work.mjs";

const orders = (size) =>
  varied(() => ({
    ...call("orders", { size }, `${size} ${size - 1}`),
    read: ({ structuredContent: { orders } }) => `${orders.length} ${orders.at(-1).id}`,
  }));

const readLastTemplate = (count) =>
  varied((seed) => ({
    method: "resources/read",
    params: { uri: `shop://shelf${count - 1}/kettle${seed}` },
    read: (result) => result.contents[0].text,
    expected: `kettle${seed}`,
  }));

const prompt = (length) =>
  varied((seed) => ({
    method: "prompts/get",
    params: { name: "report", arguments: { month: `${seed}`.repeat(length) } },
    read: (result) => result.messages[0].content.text,
    expected: `Analyse ${`${seed}`.repeat(length)}.`,
  }));

/** A job is one call with all of its steps. Jobs in flight together have tokens of their own. */
const progress = (size) => (client) => {
  const lanes = [];
  const idle = [];
  client.onNotification = ({ params }) => expect(params.progress, ++lanes[params.progressToken - 1].steps);
  function newLane() {
    const params = { name: "count", arguments: { size }, _meta: { progressToken: lanes.length + 1 } };
    lanes.push({ send: client.prepare("tools/call", params) });
    return lanes.at(-1);
  }
  return async () => {
    const lane = idle.pop() ?? newLane();
    lane.steps = 0;
    expect(textOf(await lane.send()), "Counted.");
    expect(lane.steps, size);
    idle.push(lane);
  };
};

/** A legacy question is answered by the client as it arrives. A modern one takes a second request. */
const question = () => (client) => {
  const params = { name: "ask", arguments: {} };
  const send = client.prepare("tools/call", params);
  return async () => {
    let result = await send();
    if (client.modern) {
      expect(result.resultType, "input_required");
      const { requestState } = result;
      result = await client.request("tools/call", { ...params, requestState, inputResponses: { name: ANSWER } });
    }
    expect(textOf(result), ANSWER.content.name);
  };
};

/** Starts a task, polls until it is complete, and has its result. SDK 1.x has the tasks of 2025-11-25. */
const task = () => (client) => {
  const send = client.prepare("tools/call", {
    name: "job",
    arguments: { a: 2, b: 40 },
    ...(!client.modern && { task: {} }),
  });
  return async () => {
    const started = await send();
    const { taskId } = started.task ?? started;
    let state;
    do state = await client.request("tasks/get", { taskId });
    while (state.status === "working");
    expect(textOf(state.result ?? (await client.request("tasks/result", { taskId }))), "42");
  };
};

/** One change, until every listener has heard of it. */
const listeners = (count) => async (client) => {
  let awaited;
  function hear(method, expected) {
    awaited = withResolvers();
    let heard = 0;
    client.onNotification = (message) => {
      expect(message.method, method);
      if (++heard === expected) awaited.resolve();
    };
    return awaited.promise;
  }
  const listen = client.prepare("subscriptions/listen", {
    notifications: { resourceSubscriptions: ["note://watched"] },
  });
  // A hundred at a time, to stay within the server's queue of new connections.
  for (let left = count; left > 0; left -= 100) {
    const batch = Math.min(left, 100);
    const acknowledged = hear("notifications/subscriptions/acknowledged", batch);
    for (let index = 0; index < batch; index++) listen();
    await acknowledged;
  }
  const touch = client.prepare("tools/call", { name: "touch", arguments: {} });
  return () => Promise.all([hear("notifications/resources/updated", count), touch()]);
};

const features = true;
/** Only for legacy HTTP must a peer be set up to stream. Elsewhere these rows share the servers of the others. */
const streaming = (_size, way) => way === "http" && { streams: true };
const counted = (count) => count > 10 && { count };

const FEATURES = [
  { name: "calls", title: () => "Calls", work: () => add(), ways: ["stdio-modern", "fetch-modern", "ws"] },
  {
    name: "tiny-calls",
    title: () => "Calls on `barewire/tiny`",
    work: () => add(),
    ways: ["stdio", "fetch", "fetch-modern"],
    setup: () => ({ entry: "tiny" }),
    isNew: true,
  },
  {
    name: "tiny-text",
    title: (n) => `Echo of ${n} bytes on \`barewire/tiny\``,
    work: echo,
    sizes: [50_000],
    ways: ["fetch"],
    setup: () => ({ entry: "tiny" }),
    measure: fewAtOnce,
    isNew: true,
  },
  {
    name: "text",
    title: (n) => `Echo of ${n} bytes`,
    work: echo,
    sizes: [5000, 50_000],
    ways: ["stdio", "http", "ws"],
    measure: fewAtOnce,
  },
  {
    name: "async",
    title: () => "Async handler",
    work: () => add("add_later"),
    ways: ["stdio", "http", "http-modern"],
    features,
  },
  {
    name: "output",
    title: (n) => `Structured output of ${n} records`,
    work: orders,
    sizes: [10, 100],
    ways: ["stdio", "http"],
    features,
  },
  {
    name: "prompt",
    title: (n) => `Prompt of ${n} characters`,
    work: prompt,
    sizes: [100, 1000],
    ways: ["stdio", "http"],
    features,
  },
  {
    name: "template",
    title: (n) => `Read from the last of ${n} templates`,
    work: readLastTemplate,
    sizes: [10, 1000],
    ways: ["stdio", "http"],
    setup: counted,
    features,
    measure: fewAtOnce,
  },
  {
    name: "tools-call",
    title: (n) => `Call the last of ${n} tools`,
    work: (n) => echo(16, `tool_${n - 1}`),
    sizes: [1000],
    ways: ["stdio"],
    setup: counted,
  },
  {
    name: "tools-list",
    title: (n) => `List ${n} tools`,
    work: listTools,
    sizes: [10, 1000],
    ways: ["http", "stdio-modern"],
    setup: counted,
    measure: inTurn,
  },
  {
    name: "tools-start",
    title: (n) => `Spawn to a list of ${n} tools`,
    work: listTools,
    sizes: [1000],
    ways: ["stdio"],
    setup: counted,
    measure: startUp,
  },
  {
    name: "portable-start",
    title: (n) => `Spawn to a list of ${n} tools whose schemas need a portable form`,
    work: listTools,
    sizes: [20, 1000],
    ways: ["stdio"],
    setup: (count) => ({ count, awkward: true }),
    measure: startUp,
  },
  {
    name: "progress",
    title: (n) => `Call with ${n} steps of progress`,
    work: progress,
    sizes: [10, 100],
    ways: ["stdio", "http", "http-modern"],
    setup: streaming,
    features,
    measure: fewAtOnce,
  },
  {
    name: "question",
    title: () => "Call with a question",
    work: question,
    ways: ["stdio", "stdio-modern", "http", "http-modern"],
    setup: streaming,
    features: "questions",
  },
  {
    name: "task",
    title: () => "Task, from start to result",
    work: task,
    ways: ["stdio-modern", "http-modern"],
    features: "tasks",
    servers: ["barewire", "floor", "sdk1"],
  },
  {
    name: "listeners",
    title: (n) => `One change to ${n} listeners`,
    work: listeners,
    sizes: [1, 10_000],
    ways: ["stdio-modern", "http-modern"],
    setup: (listeners) => ({ listeners }),
    features,
    measure: (setup, work) => (setup.listeners > 1 ? apart(inTurn(setup, work)) : inTurn(setup, work)),
  },
];

export const wide = rowsOf(FEATURES, either(times(2), nearFloor(15)));
