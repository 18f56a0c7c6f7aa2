// The data that MCP messages carry, as the newest revision has it. shape.ts fits it to the older ones.

export type JsonObject = Record<string, unknown>;
export type MaybePromise<T> = T | Promise<T>;
export type Role = "user" | "assistant";
export type LogLevel = "debug" | "info" | "notice" | "warning" | "error" | "critical" | "alert" | "emergency";

export interface Icon {
  src: string;
  mimeType?: string;
  sizes?: string[];
  theme?: "light" | "dark";
}

/** How a server, tool, resource or prompt presents itself. */
export interface Presentation {
  title?: string;
  description?: string;
  icons?: Icon[];
}

export interface Implementation extends Presentation {
  name: string;
  version: string;
  websiteUrl?: string;
}

export interface ClientCapabilities {
  roots?: JsonObject;
  sampling?: { context?: JsonObject; tools?: JsonObject };
  elicitation?: { form?: JsonObject; url?: JsonObject };
  extensions?: Record<string, JsonObject>;
  experimental?: Record<string, JsonObject>;
}

export interface Annotated {
  annotations?: { audience?: Role[]; priority?: number; lastModified?: string };
  _meta?: JsonObject;
}

export interface Resource extends Presentation, Annotated {
  uri: string;
  name: string;
  mimeType?: string;
  size?: number;
}

export type ResourceContents = { uri: string; mimeType?: string; _meta?: JsonObject } & (
  | { text: string }
  | { blob: string }
);

/** `data` and `blob` are base64. */
export type Content = Annotated &
  (
    | { type: "text"; text: string }
    | { type: "image" | "audio"; data: string; mimeType: string }
    | { type: "resource"; resource: ResourceContents }
    | ({ type: "resource_link" } & Resource)
  );

export interface ToolAnnotations {
  title?: string;
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

export type CacheHints = { ttlMs?: number; cacheScope?: "public" | "private" };

export type ToolResult = { content: Content[]; structuredContent?: unknown; isError?: boolean; _meta?: JsonObject };
export type ResourceResult = { contents: ResourceContents[]; _meta?: JsonObject } & CacheHints;
export type PromptMessage = { role: Role; content: Content };
export type PromptResult = { description?: string; messages: PromptMessage[]; _meta?: JsonObject };

export type SamplingContent = Content | ({ type: "tool_use" | "tool_result" } & JsonObject);
export type SamplingMessage = { role: Role; content: SamplingContent | SamplingContent[] };
export type SamplingResult = SamplingMessage & { model: string; stopReason?: string };
export type SamplingRequest = {
  messages: SamplingMessage[];
  maxTokens: number;
  systemPrompt?: string;
  temperature?: number;
  stopSequences?: string[];
  modelPreferences?: JsonObject;
  metadata?: JsonObject;
  tools?: JsonObject[];
  toolChoice?: { mode?: "auto" | "required" | "none" };
};

export interface Root {
  uri: string;
  name?: string;
}
