import { createServer } from "barewire";

const server = createServer({ name: "demo", version: "1.0.0" });
const connection = server.connect((text) => console.log(text));
connection.receive('{"jsonrpc":"2.0","id":1,"method":"ping"}');
await connection.drain();
connection.close();
