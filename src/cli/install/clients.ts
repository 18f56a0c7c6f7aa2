// Where each client keeps the user's servers, and in what form.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export interface ClientSettings {
  file(): string;
  /** The top-level member that holds the servers by name. */
  section: string;
  /** What every entry has besides its command. */
  fixed?: object;
  readsComments?: true;
  /** What the user does to load the entry. */
  next: string;
}

/** Where Electron applications keep their data. */
function appData(...path: string[]): string {
  const { platform, env } = process;
  if (platform === "darwin") return join(homedir(), "Library", "Application Support", ...path);
  if (platform === "win32") return join(env.APPDATA || join(homedir(), "AppData", "Roaming"), ...path);
  return join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), ...path);
}

function claudeDesktopFile(): string {
  const name = "claude_desktop_config.json";
  const usual = appData("Claude", name);
  const packages = join(process.env.LOCALAPPDATA || join(homedir(), "AppData", "Local"), "Packages");
  if (process.platform !== "win32" || !existsSync(packages)) return usual;
  // Windows gives the packaged (MSIX) application a private AppData, whose files hide those in the usual one.
  const folders = readdirSync(packages)
    .filter((folder) => folder.startsWith("Claude_"))
    .map((folder) => join(packages, folder, "LocalCache", "Roaming", "Claude"))
    .filter(existsSync);
  const files = [...folders.map((folder) => join(folder, name)), usual];
  return files.find(existsSync) ?? files[0] ?? usual;
}

export const clients: Record<string, ClientSettings> = {
  "claude-desktop": {
    file: claudeDesktopFile,
    section: "mcpServers",
    next: "Quit Claude Desktop fully and start it again.",
  },
  "claude-code": {
    file: () => join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"),
    section: "mcpServers",
    fixed: { type: "stdio" },
    next: "Start Claude Code again. /mcp shows the server.",
  },
  cursor: {
    file: () => join(homedir(), ".cursor", "mcp.json"),
    section: "mcpServers",
    fixed: { type: "stdio" },
    readsComments: true,
    next: "Start Cursor again.",
  },
  vscode: {
    file: () => appData("Code", "User", "mcp.json"),
    section: "servers",
    fixed: { type: "stdio" },
    readsComments: true,
    next: "In VS Code, run MCP: List Servers and start it.",
  },
  copilot: {
    file: () => join(process.env.COPILOT_HOME || join(homedir(), ".copilot"), "mcp-config.json"),
    section: "mcpServers",
    fixed: { type: "stdio", tools: ["*"] },
    next: "Start a new Copilot session, in VS Code or the terminal.",
  },
};
