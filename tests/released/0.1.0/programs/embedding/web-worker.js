import { buildServer } from "./server.js";

const connection = buildServer().connect((text) => postMessage(text));
addEventListener("message", async ({ data }) => {
  if (data !== null) return connection.receive(data);
  // The page sends null when it has no more to say, and gets null once every call is answered.
  await connection.drain();
  postMessage(null);
});
