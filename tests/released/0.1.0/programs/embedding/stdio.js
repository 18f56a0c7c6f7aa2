import { serveStdio } from "barewire/stdio";
import { buildServer } from "./server.js";

serveStdio(buildServer());
