// The shapes that the page's modules share. Only the type checker reads this file.

type Status = "online" | "silent" | "offline" | "missing";
type Ttl = number | "while_online";
type Tone = "good" | "warn" | "bad" | "plain";
type Child = Node | string | false | null | undefined | Child[];

interface ReadingMeta {
  at: string | null;
  age_s: number | null;
  origin: string;
  ttl_s: Ttl;
  expires_in_s: number | null;
}

interface Device {
  id: string;
  group: string;
  status: Status;
  reason: string | null;
  last_seen: string | null;
  last_seen_age_s: number | null;
  ttl_s: Ttl;
  fields: Record<string, unknown>;
  stale: Record<string, unknown>;
  meta: Record<string, ReadingMeta>;
  /** Values that were asked of the device, and that it has not reported yet. */
  desired?: Record<string, unknown>;
  desired_meta?: Record<string, { expires_in_s: number | null }>;
  /** Added by the page: when it asked for the device, on its stopwatch. */
  askedAt: number;
}

interface DevicePage {
  devices: Device[];
  next: string | null;
}

interface Reading {
  name: string;
  value: unknown;
  fresh: boolean;
  /** These two are in seconds, as of now. */
  age: number | null;
  expiresIn: number | null;
  meta: ReadingMeta;
}

interface Counts extends Record<Status, number> {
  devices: number;
}

interface Group extends Counts {
  name: string;
  used_bytes: number;
  max_bytes: number | null;
  pinned: boolean;
  ttl_s: Ttl;
}

interface Source {
  name: string;
  preset: string | null;
  filters: string[];
  messages: number;
  advice: string | null;
}

interface Stats {
  version: string;
  uptime_s: number;
  now: string;
  clock: { synchronised: boolean; awaiting: boolean };
  mqtt: {
    connected: boolean;
    broker: string;
    problem: string | null;
    since: string | null;
    reconnects: number;
    received: number;
    applied: number;
    ignored: number;
    rejected: number;
    dropped_incoming: number;
  };
  store: {
    devices: number;
    used_bytes: number;
    max_bytes: number;
    expired: number;
    evicted: number;
  };
  snapshot: {
    last_age_s: number | null;
    interval_s: number;
    bytes_written: number;
    error: string | null;
    warning: string | null;
  };
  mirror?: { error: string | null };
  sources: Source[];
}

interface Rejects {
  rejects: { at: string; topic: string; cause: string; payload: string }[];
  unclaimed: { at: string; topic: string; messages: number }[];
}

/** A time in milliseconds, and a value. */
type Point = [number, number];

interface RateSample {
  /** On the page's stopwatch. */
  at: number;
  messages: number;
  expiries: number;
  evictions: number;
}

/** What every view knows of the gateway. */
interface Pulse {
  stats: Stats;
  groups: Group[];
  total: Counts;
  rates: RateSample[];
  askedAt: number;
}

/** What a view draws from, besides its own data. */
interface Scene {
  pulse: Pulse;
  params: URLSearchParams;
  /** False when the data may be out of date. Nothing may then look online or fresh. */
  live: boolean;
}

interface View<Data> {
  /** The navigation link to mark as current. */
  section: string;
  title(params: URLSearchParams): string;
  /** The query for the event stream. Each event makes the view load again. */
  events(params: URLSearchParams): Record<string, string>;
  /** Whether a load can make the gateway go through the whole fleet. */
  searches(params: URLSearchParams): boolean;
  /** How often to load when no event comes. */
  everyMs: number;
  load(params: URLSearchParams, signal: AbortSignal, previous?: Data): Promise<Data>;
  /** `data` is undefined until the first load. */
  render(data: Data | undefined, scene: Scene): Child;
}
