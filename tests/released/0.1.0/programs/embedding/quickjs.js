import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { getQuickJS } from "quickjs-emscripten";

const runtime = (await getQuickJS()).newRuntime();
const vm = runtime.newContext();
vm.newFunction("send", (text) => console.log(vm.getString(text))).consume((send) => {
  vm.setProp(vm.global, "send", send);
});
vm.unwrapResult(vm.evalCode(readFileSync(process.argv[2], "utf8"))).dispose();

for await (const line of createInterface({ input: process.stdin })) {
  vm.unwrapResult(vm.evalCode(`connection.receive(${JSON.stringify(line)})`)).dispose();
  // Promises settle only when the host lets them.
  vm.unwrapResult(runtime.executePendingJobs());
}
