import type { Content } from "barewire";

export const RED_PIXEL_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const SILENT_WAV = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQIAAAAAAA==";

export const image: Content = { type: "image", data: RED_PIXEL_PNG, mimeType: "image/png" };
export const audio: Content = { type: "audio", data: SILENT_WAV, mimeType: "audio/wav" };
export const text = (words: string): Content => ({ type: "text", text: words });
export const embedded = (uri: string, words: string, mimeType = "text/plain"): Content => ({
  type: "resource",
  resource: { uri, mimeType, text: words },
});
