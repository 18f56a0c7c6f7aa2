// The fixture corpus on each runtime and framework, through the very examples that the manual shows.
import { stdioTarget } from "barewire/testing";
import { afterAll, beforeAll, describe } from "vitest";
import { targetAt, testCorpus } from "./corpus.ts";
import { commands, env, networkHosts, stageExamples } from "./hosts.ts";

const { folder, remove } = stageExamples();
afterAll(remove);

describe.concurrent.each(Object.keys(commands))("%s over stdio", (runtime) => {
  testCorpus("stdio", () => stdioTarget([...commands[runtime], `${folder}stdio.js`], { env }));
});

describe.each(networkHosts)("$host", ({ start, transports }) => {
  let serving;
  beforeAll(async () => {
    serving = await start(folder);
    return serving.stop;
  });
  describe.each(transports)("over %s", (transport) => {
    testCorpus(transport, () => targetAt(serving.url, transport));
  });
});
