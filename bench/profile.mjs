// Has a server write a CPU profile, and sums it up by function.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL("../.cache/profiles", import.meta.url));

export function profileOf(name) {
  const file = `${name}.cpuprofile`;
  return {
    nodeFlags: ["--cpu-prof", "--cpu-prof-interval=200", `--cpu-prof-dir=${folder}`, `--cpu-prof-name=${file}`],
    print() {
      const { nodes, samples } = JSON.parse(readFileSync(`${folder}/${file}`, "utf8"));
      const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
      const busy = samples.map((id) => frames.get(id)).filter(({ functionName }) => functionName !== "(idle)");
      const hits = new Map();
      for (const { functionName, url, lineNumber } of busy) {
        const place = `${functionName || "(anonymous)"} ${url && `${basename(url)}:${lineNumber + 1}`}`;
        hits.set(place, (hits.get(place) ?? 0) + 1);
      }
      console.error(`\nOwn time, from ${folder}/${file}:`);
      for (const [place, count] of [...hits].sort((a, b) => b[1] - a[1]).slice(0, 25)) {
        console.error(`${((100 * count) / busy.length).toFixed(1).padStart(6)}%  ${place}`);
      }
    },
  };
}
