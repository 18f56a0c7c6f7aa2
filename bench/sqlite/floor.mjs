// The least that a server must do if its queries can be stopped: it passes each to a child process, and the rows back
// as text and as structured content. It checks nothing, and has no limits.
//   node floor.mjs FILE
import { spawn } from "node:child_process";
import { readSync, writeSync } from "node:fs";
import { fileURLToPath } from "node:url";

const [file, role] = process.argv.slice(2);

/** Passes the whole lines of each chunk to `receive`, and writes whatever it returns to stdout. */
function onLines(stream, receive) {
  let unfinished = "";
  stream.setEncoding("utf8").on("data", (chunk) => {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop();
    const replies = receive(lines);
    if (replies) process.stdout.write(replies);
  });
}

if (role === "child") {
  const { default: Database } = await import("better-sqlite3");
  const database = new Database(file, { readonly: true });
  const input = Buffer.alloc(65_536);
  const answer = (sql) => `${JSON.stringify({ rows: database.prepare(sql).raw().all() })}\n`;
  for (let length = readSync(0, input); length > 0; length = readSync(0, input)) {
    const queries = input.toString("utf8", 0, length - 1).split("\n");
    writeSync(1, queries.map((line) => answer(JSON.parse(line))).join(""));
  }
} else {
  const ids = [];
  let child;
  const reply = (id, result) => `{"jsonrpc":"2.0","id":${id},"result":${result}}\n`;
  const toResult = (json) => `{"content":[{"type":"text","text":${JSON.stringify(json)}}],"structuredContent":${json}}`;
  const startChild = () => {
    const started = spawn(process.execPath, [fileURLToPath(import.meta.url), file, "child"]);
    onLines(started.stdout, (results) => results.map((json) => reply(ids.shift(), toResult(json))).join(""));
    return started;
  };
  onLines(process.stdin, (lines) => {
    let [queries, replies] = ["", ""];
    for (const { id, method, params } of lines.map((line) => JSON.parse(line))) {
      if (method === "tools/call") {
        ids.push(id);
        queries += `${JSON.stringify(params.arguments.sql)}\n`;
      } else if (id) replies += reply(id, "{}");
    }
    if (queries) {
      child ??= startChild();
      child.stdin.write(queries);
    }
    return replies;
  });
}
