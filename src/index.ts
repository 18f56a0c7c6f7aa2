export type * from "./handlers/api.ts";
export type { Store } from "./handlers/store.ts";
export type * from "./protocol/types.ts";
