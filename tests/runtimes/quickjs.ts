// A bare QuickJS with a script in it, and whatever a host chooses to add.
import { createHmac, randomUUID } from "node:crypto";
import { newQuickJSWASMModule, newVariant, RELEASE_SYNC } from "quickjs-emscripten";

const MEMORY_LIMIT = 4 * 2 ** 20;
const BLOCK = 2 ** 16;

/**
 * Under WebAssembly, the engine's own limit holds each allocation but not their sum. So its memory cannot grow, and all
 * but 4 MB of it is taken before the engine starts.
 */
async function confinedEngine() {
  const wasmMemory = new WebAssembly.Memory({ initial: 1024, maximum: 1024 });
  const engine = await newQuickJSWASMModule(newVariant(RELEASE_SYNC, { wasmMemory }));
  const { _malloc, _free } = engine.module;
  let taken = [];
  function take(most) {
    while (taken.length < most) {
      const block = _malloc(BLOCK);
      if (!block) return;
      taken.push(block);
    }
  }
  take(Infinity);
  for (const block of taken.splice(0, MEMORY_LIMIT / BLOCK)) _free(block);
  function unconfined(work) {
    const count = taken.length;
    for (const block of taken) _free(block);
    taken = [];
    work();
    take(count);
  }
  return { runtime: engine.newRuntime(), unconfined };
}

/** Each is a function that the host defines, and the script that gives it the usual name. */
const SUPPLIES = {
  btoa: "globalThis.btoa = (text) => host('btoa', text);",
  randomUUID: "globalThis.crypto = { randomUUID: () => host('randomUUID') };",
  sign: "options.sign = (text) => host('sign', text);",
  timers: `globalThis.timers = new Map();
    let lastTimer = 0;
    const start = (kind) => (callback, ms) => (timers.set(++lastTimer, callback), host(kind, lastTimer, ms), lastTimer);
    globalThis.setTimeout = start("setTimeout");
    globalThis.setInterval = start("setInterval");
    globalThis.clearTimeout = globalThis.clearInterval = (id) => timers.delete(id);`,
  AbortController: `globalThis.AbortController = class {
    listeners = [];
    signal = { aborted: false, addEventListener: (_, listener) => this.listeners.push(listener) };
    abort(reason) {
      Object.assign(this.signal, { aborted: true, reason });
      for (const listener of this.listeners) listener();
    }
  };`,
};

/** `script` defines `build(options)`, which gives a server. The result is that server, seen from outside. */
export async function inQuickJs(script, supplied = []) {
  const { runtime, unconfined } = await confinedEngine();
  const vm = runtime.newContext();
  const timers = [];
  const errors = [];
  let peer;

  function run(code) {
    const value = vm.unwrapResult(vm.evalCode(code)).consume(vm.dump);
    vm.unwrapResult(runtime.executePendingJobs());
    return value;
  }

  const fire = (id) => () => run(`void timers.get(${id})?.()`);
  const services = {
    btoa,
    randomUUID: () => randomUUID(),
    sign: (text) => createHmac("sha256", "the host's key").update(text).digest("base64"),
    setTimeout: (id, ms) => timers.push(setTimeout(fire(id), ms)),
    setInterval: (id, ms) => timers.push(setInterval(fire(id), ms)),
    send: (text) => peer.send(text),
    drained: () => peer.drained(),
    error: (message) => errors.push(message),
  };
  vm.newFunction("host", (name, ...args) => {
    const result = services[vm.getString(name)](...args.map(vm.dump));
    return typeof result === "string" ? vm.newString(result) : undefined;
  }).consume((host) => vm.setProp(vm.global, "host", host));

  run("globalThis.options = { onError: (error) => host('error', String(error)) }; undefined");
  for (const name of supplied) run(`{ ${SUPPLIES[name]} } undefined`);
  run(`${script}\n;globalThis.server = build(options); undefined`);

  return {
    run,
    unconfined,
    /** What the server gave to `onError`. */
    errors,
    connect(send) {
      peer = { send };
      run("globalThis.connection = server.connect((text) => host('send', text)); undefined");
      return {
        receive: (text) => run(`connection.receive(${JSON.stringify(text)})`),
        drain: () =>
          new Promise((resolve) => {
            peer.drained = resolve;
            run("void connection.drain().then(() => host('drained'))");
          }),
        close: () => run("connection.close()"),
      };
    },
    dispose() {
      for (const timer of timers) clearTimeout(timer);
      vm.dispose();
      runtime.dispose();
    },
  };
}
