// Debian's redis-server and nginx on loopback, around replicas that the barewire command serves.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { folderWith } from "../cli/support.ts";
import { root } from "../support/paths.ts";
import { until } from "../support/peer.ts";
import { serveCommand, TEAM_SERVER } from "./support.ts";

/** From below the range that the system gives to outgoing connections, which could take it during a restart. */
export async function freePort() {
  const port = 10_000 + Math.floor(Math.random() * 20_000);
  const server = createServer().listen(port, "127.0.0.1");
  const isFree = await once(server, "listening").then(Boolean, () => false);
  await new Promise((resolve) => server.close(resolve));
  return isFree ? port : freePort();
}

function accepts(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(
    () => socket.destroy(),
    () => false,
  );
}

async function startDaemon(command, args, port) {
  const child = spawn(command, args, { stdio: ["ignore", "ignore", "inherit"], cwd: tmpdir() });
  const exited = once(child, "exit");
  const stop = () => {
    child.kill("SIGCONT");
    child.kill();
    return exited;
  };
  onTestFinished(stop);
  await Promise.race([until(() => accepts(port)), exited.then(() => Promise.reject(new Error(`${command} exited.`)))]);
  return { child, stop };
}

export async function startRedis(given) {
  const port = given ?? (await freePort());
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--requirepass", "hunter2"];
  return { port, url: `redis://:hunter2@127.0.0.1:${port}/1`, ...(await startDaemon("redis-server", args, port)) };
}

/** A Redis that saves only when told to, and that starts again from what it saved. */
export async function redisWithDisk(...flags) {
  const [port, folder] = [await freePort(), folderWith()];
  const admin = new Redis(port, "127.0.0.1", {
    lazyConnect: true,
    retryStrategy: () => 20,
    maxRetriesPerRequest: null,
  });
  admin.on("error", () => {});
  let child;
  const redis = {
    port,
    admin,
    url: `redis://127.0.0.1:${port}`,
    async start() {
      const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--dir", folder, "--save", "", ...flags];
      child = spawn("redis-server", [...args, "--repl-diskless-sync-delay", "0"], { stdio: "ignore" });
      await admin.ping();
    },
    async crash() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
  };
  onTestFinished(() => redis.crash().then(() => admin.disconnect()));
  await redis.start();
  return redis;
}

export async function follow(follower, leader) {
  await follower.admin.replicaof("127.0.0.1", leader.port);
  await until(async () => (await follower.admin.info("replication")).includes("master_link_status:up"));
}

/** The way from one replica to Redis. `leadTo` breaks it, and from then on it leads to that Redis, or nowhere. */
export async function linkTo(redis) {
  const sockets = new Set();
  const listener = createServer((near) => {
    if (!redis) return near.destroy();
    sockets.add(near);
    pipeline(near, connect(redis.port, "127.0.0.1"), near, () => sockets.delete(near));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());
  return {
    url: `redis://127.0.0.1:${listener.address().port}`,
    leadTo(next) {
      redis = next;
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** The manual's config, with only its ports and its certificate changed, and a plain port beside the TLS one. */
async function startNginx(replicaPorts) {
  const folder = mkdtempSync(join(tmpdir(), "barewire-nginx-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=mcp.example.com -keyout key.pem -out cert.pem";
  execFileSync("openssl", certify.split(" "), { cwd: folder, stdio: "ignore" });
  const [port, tlsPort] = [await freePort(), await freePort()];
  const site = /```nginx\n(.*?)```/s
    .exec(readFileSync(`${root}docs/reference/deployment.md`, "utf8"))[1]
    .replace(/:800([123])\b/g, (_, number) => `:${replicaPorts[number - 1]}`)
    .replace("listen 443 ssl;", `listen 127.0.0.1:${tlsPort} ssl; listen 127.0.0.1:${port};`)
    .replaceAll("/etc/ssl/mcp", folder);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const log = `log_format short "$status $upstream_addr"; access_log access.log short;`;
  const config = `daemon off; master_process off; pid nginx.pid; error_log error.log; events {}`;
  writeFileSync(join(folder, "nginx.conf"), `${config} http { ${temporary.join(" ")} ${log}\n${site} }`);
  await startDaemon("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], port);
  return {
    url: `http://127.0.0.1:${port}/mcp`,
    tls: { host: "127.0.0.1", port: tlsPort, servername: "mcp.example.com", ca: readFileSync(`${folder}/cert.pem`) },
    /** Each request's status, and the port that had it last. */
    accesses: () =>
      [...readFileSync(join(folder, "access.log"), "utf8").matchAll(/^(\d+) .*:(\d+)$/gm)].map(([, status, last]) => ({
        status: Number(status),
        port: Number(last),
      })),
  };
}

export async function startCluster({ module = TEAM_SERVER, flags = [], env = {} } = {}) {
  const redis = await startRedis();
  const ports = [await freePort(), await freePort(), await freePort()];
  const shared = { BAREWIRE_SECRET: "s".repeat(32), BAREWIRE_REDIS_URL: redis.url, ...env };
  const startReplica = (index) =>
    serveCommand(["run", module, "--ws", "--allow-host", "mcp.example.com", ...flags], {
      ...shared,
      MCP_PORT: `${ports[index]}`,
      REPLICA: `${index}`,
    });
  const replicas = await Promise.all([0, 1, 2].map(startReplica));
  return { redis, ports, replicas, startReplica, ...(await startNginx(ports)) };
}
