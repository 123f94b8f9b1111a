// The sidecar's methods and notifications, as far as the extension uses them.
// It mirrors internal/core/api, and holds no behaviour.

export interface InRepo {
  repo: string;
}

export interface SessionParams extends InRepo {
  session: string;
}

/** Whose .tyba/ files to review. The default is the checkout's. */
export interface ReviewParams extends InRepo {
  base?: string;
  session?: string;
}

export interface CreateParams extends InRepo {
  name?: string;
  base?: string;
  branch?: string;
  pr?: number;
}

export interface Launch {
  agent?: string;
  prompt?: string;
  headless?: boolean;
  resume?: boolean;
  noWait?: boolean;
  check?: string;
  attempts?: number;
}

export interface Review {
  repo: string;
  session?: string;
  files: ReviewFile[];
}

export interface ReviewFile {
  path: string;
  sha256: string;
  /** The hashed text, with hidden characters spelled out. */
  display: string;
  state: "new" | "changed" | "approved";
  diff: string;
  uncommitted: boolean;
  fullAccess: boolean;
  script: boolean;
  /** Why it cannot be approved. */
  problem?: string;
  warnings: string[];
}

export type Action =
  | "attach"
  | "start"
  | "startNoWait"
  | "resume"
  | "repair"
  | "stop"
  | "review"
  | "trust"
  | "runSetup"
  | "cancelSetup"
  | "setupLog"
  | "agentLog"
  | "open"
  | "diff"
  | "merge"
  | "remove"
  | "restore";

export interface Session {
  name: string;
  id: string;
  repo: string;
  path: string;
  branch: string;
  port: number;
  createdAt: string;
  setup: Setup;
  agent: Agent;
  notices: string[];
  actions: Action[];
  pr?: number;
  untrusted?: boolean;
  removed?: boolean;
  status?: Status;
}

export interface Setup {
  state: "none" | "needs-approval" | "running" | "succeeded" | "failed" | "timed-out" | "cancelled" | "interrupted";
  exitCode?: number;
  tail?: string;
  /** The failure looks like the sandbox's doing. */
  denied?: boolean;
}

export interface Agent {
  state: "none" | "waiting" | "running" | "exited" | "interrupted";
  name?: string;
  kind?: "interactive" | "resumed" | "headless" | "scheduled" | "repair";
  activity?: "working" | "idle" | "attention";
  exitCode?: number;
}

export interface Status {
  changed: number;
  ahead: number;
  behind: number;
}

/** What a form for a new session can offer. Defaults come first. */
export interface Choices {
  name: string;
  head: string;
  branches: string[];
  agents: string[];
}

export interface RepoSettings {
  setupScript: string;
  teardownScript: string;
  fullAccess: boolean;
  credentials: boolean;
}

export interface Environment {
  variables: { name: string; origin: string; withheld?: string }[];
  notices: string[];
}

export interface Diff {
  base: string;
  path: string;
  files: { path: string; status: "added" | "modified" | "deleted" | "renamed"; oldPath?: string }[];
}

export interface Verdict {
  name: string;
  reason: string;
}

export interface Check {
  name: string;
  ok: boolean;
  detail: string;
  fix?: string;
}

export interface ScheduleSpec {
  name: string;
  cron: string;
  timeZone?: string;
  prompt: string;
  agent?: string;
  base?: string;
  check?: string;
}

export interface Schedule extends ScheduleSpec, InRepo {
  next?: string;
  last?: {
    at: string;
    result: "running" | "succeeded" | "unchanged" | "failed" | "skipped" | "interrupted";
    session?: string;
    detail?: string;
  };
}

/** The data of a failed request. */
export interface FaultData {
  code:
    | "failed"
    | "invalid"
    | "not-a-repository"
    | "not-found"
    | "changed"
    | "needs-approval"
    | "needs-trust"
    | "confirm-full-access"
    | "busy"
    | "uncommitted"
    | "conflict"
    | "teardown-failed"
    | "no-sandbox";
  message: string;
}

type None = Record<string, never>;

/** Each method, less its "tyba/" prefix, as [params, result]. */
export interface Methods {
  showScript: [ReviewParams, Review];
  approve: [ReviewParams & { path: string; sha256: string; fullAccess: boolean }, Review];
  revoke: [InRepo & { sha256?: string }, Review];
  listChoices: [InRepo, Choices];
  createSession: [CreateParams, Session];
  listSessions: [Partial<InRepo> & { all?: boolean; status?: boolean; removed?: boolean }, Session[]];
  trustSession: [SessionParams, Session];
  runSetup: [SessionParams & { confirmFullAccess: boolean }, Session];
  cancelSetup: [SessionParams, Session];
  startAgent: [SessionParams & Launch, Session];
  repair: [SessionParams & { check: string; attempts?: number; agent?: string }, Session];
  stopSession: [SessionParams, Session];
  readLog: [SessionParams & { agent: boolean }, { text: string }];
  explainEnv: [SessionParams & { agent?: string }, Environment];
  diff: [SessionParams, Diff];
  readBase: [SessionParams & { path: string }, { content: string; binary?: boolean }];
  merge: [SessionParams & { squash: boolean }, { into: string; commit: string; notices: string[] }];
  removeSession: [SessionParams & { force: boolean; confirmFullAccess: boolean }, Session];
  restoreSession: [SessionParams, Session];
  prune: [InRepo & { dryRun: boolean }, { removed: Verdict[]; kept: Verdict[] }];
  warm: [InRepo, { spares: number; ahead: boolean; notices: string[] }];
  showRepo: [InRepo, RepoSettings];
  updateRepo: [InRepo & Partial<RepoSettings>, RepoSettings];
  relink: [InRepo, Session[]];
  addSchedule: [InRepo & ScheduleSpec, Schedule];
  listSchedules: [InRepo, Schedule[]];
  removeSchedule: [InRepo & { name: string }, Schedule];
  runSchedule: [InRepo & { name: string }, Schedule];
  doctor: [None, Check[]];
  installTimer: [None, unknown];
  uninstallTimer: [None, unknown];
}

/** Each notification's params, likewise. */
export interface Notifications {
  consentChanged: Review;
  sessionChanged: Session;
  output: SessionParams & { text: string; agent?: boolean };
}
