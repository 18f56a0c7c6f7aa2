import type { Server } from "barewire";
import { RED_PIXEL_PNG } from "./media.ts";

export function addResources(server: Server): void {
  server.resource(
    "test://static-text",
    { description: "Some text.", mimeType: "text/plain" },
    () => "This is the content of the static text resource.",
  );
  server.resource("test://static-binary", { description: "One red pixel.", mimeType: "image/png" }, () =>
    Buffer.from(RED_PIXEL_PNG, "base64"),
  );
  server.resource(
    "test://template/{id}/data",
    { description: "Data for any id.", mimeType: "application/json" },
    ({ id }) => JSON.stringify({ id, templateTest: true, data: `Data for ID: ${id}` }),
  );
}
