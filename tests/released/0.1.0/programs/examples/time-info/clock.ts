export const ZONES = ["Asia/Shanghai", "UTC", "America/New_York"] as const;
export const DEFAULT_ZONE = "Asia/Shanghai";
export const SOURCE = "The server's system clock, with the IANA time zone data of its runtime";

export function timeIn(timezone: (typeof ZONES)[number], now = new Date()) {
  const parts = new Intl.DateTimeFormat("en-US", {
    timeZone: timezone,
    timeZoneName: "longOffset",
    weekday: "long",
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    hourCycle: "h23",
  }).formatToParts(now);
  const part = (type: Intl.DateTimeFormatPartTypes): string => parts.find((one) => one.type === type)?.value ?? "";
  return {
    timezone,
    local_time: `${part("year")}-${part("month")}-${part("day")} ${part("hour")}:${part("minute")}:${part("second")}`,
    // The offset is written GMT+08:00, and in some runtimes a bare GMT when it is zero.
    utc_offset: part("timeZoneName").slice("GMT".length) || "+00:00",
    weekday: part("weekday"),
    source: SOURCE,
    fetched_at: now.toISOString(),
  };
}
