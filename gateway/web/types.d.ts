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
  unit?: string;
}

interface Device {
  id: string;
  group: string;
  status: Status;
  reason: string | null;
  problem: boolean;
  since: string | null;
  since_age_s: number | null;
  learning: boolean;
  interval_s: number | null;
  /** A time, or "forever". */
  muted_until: string | null;
  bridge: string | null;
  info: Partial<Record<"name" | "area" | "model" | "manufacturer" | "power", string>>;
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

/** Enough to link to a device. */
type Named = Pick<Device, "id" | "info">;

interface DevicePage {
  devices: Device[];
  next: string | null;
  previous: string | null;
  /** How many devices match, and how many of those are on earlier pages. */
  total: number;
  before: number;
}

interface Problems {
  /** The newest of `total`. Those behind one of the `bridges` are in neither. */
  devices: Device[];
  total: number;
  bridges: { bridge: string; devices: number; since: string | null }[];
  unheard: number;
  muted: number;
  stale: number;
}

interface RegistryEntry {
  name?: string;
  area?: string;
  ttl?: string;
  watch?: boolean;
  retired?: boolean;
}

interface Access {
  may_change: boolean;
  has_token: boolean;
}

interface Outage {
  kind: "device" | "bridge" | "broker" | "gateway";
  device: string | null;
  status: Status | null;
  reason: string | null;
  from: string;
  to: string | null;
  removed?: string;
}

interface OutagePage {
  outages: Outage[];
  next: string | null;
}

interface Uptime {
  device: string;
  uptime: number;
  outages: number;
  seen_s: number;
  down_s: number;
}

interface Alert {
  id: string;
  rule: string;
  device: string | null;
  since: string;
  text: string;
}

interface Delivery {
  error: string | null;
  last_sent: string | null;
}

interface Target extends Delivery {
  name: string;
  failing_since: string | null;
  waiting: number;
  dropped: number;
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
  problems: number;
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
  history: { saved: boolean };
  mqtt: {
    connected: boolean;
    broker: string;
    problem: string | null;
    since: string | null;
    filters: string[];
    refused_filters: string[];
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
  alerts: { firing: number; targets: Target[]; heartbeat: Delivery | null };
  mirror?: { error: string | null };
  sources: Source[];
}

/** The latest message with this topic and cause, and how many there were. */
interface Unapplied {
  at: string;
  topic: string;
  messages: number;
  cause?: string;
  payload?: string;
}

type Rejects = Record<"rejects" | "ignored" | "unclaimed", Unapplied[]>;

/** A time in milliseconds, a value, and the least and the most that the value stands for. */
type Point = [time: number, value: number, low?: number, high?: number];

/** A reading's past, ready to draw. */
interface Series {
  /** Each is a stretch of time without a gap. */
  runs: Point[][];
  from: number;
  to: number;
  /** As they were sent, which a `Point` may round. */
  low: number | bigint;
  high: number | bigint;
}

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
  /** False too when the gateway cannot hear its devices. No device may then look well. */
  hearing: boolean;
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
