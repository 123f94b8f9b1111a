// What the sidecar last said of the workspace's repositories. Views read it
// and never change it.
import * as vscode from "vscode";
import { isFault } from "./fault";
import { paced } from "./pace";
import type { Review, ReviewFile, Schedule, Session, SessionParams, Status } from "./protocol";
import type { Sidecar } from "./sidecar";
import { count, reported } from "./ui";

export interface Repo {
  path: string;
  files: ReviewFile[];
  sessions: Map<string, Session>;
  /** By session id. Apart from the sessions, because it costs a `git status` each. */
  status: Map<string, Status | undefined>;
  schedules: Schedule[];
}

export interface Transition {
  before: Session | undefined;
  after: Session;
}

export function ref(session: Session): SessionParams {
  return { repo: session.repo, session: session.name };
}

export class Repos {
  all: Repo[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  private readonly announce = paced(50, () => this.changed.fire());
  private readonly transitions = new vscode.EventEmitter<Transition>();
  readonly onTransition = this.transitions.event;
  private readonly loaded = new vscode.EventEmitter<void>();
  readonly onLoad = this.loaded.event;
  private queue = Promise.resolve();

  constructor(private readonly sidecar: Sidecar) {
    sidecar.on("sessionChanged", (session) => this.inOrder(() => this.applySession(session)));
    sidecar.on("consentChanged", (review) => this.inOrder(() => this.applyReview(review)));
  }

  get sessions(): Session[] {
    const byId = new Map(this.all.flatMap((repo) => [...repo.sessions]));
    return [...byId.values()];
  }

  /** Resolves once the loads and notifications so far have been applied. */
  get settled(): Promise<void> {
    return this.queue;
  }

  /** Asking about a repository also makes the sidecar watch it. */
  reload(): Promise<void> {
    return this.inOrder(() => this.load());
  }

  clear(): Promise<void> {
    return this.inOrder(() => (this.all = []));
  }

  /** Fetches what no notification covers. */
  async loadDetails(): Promise<void> {
    for (const repo of this.all) {
      repo.schedules = await this.sidecar.request("listSchedules", { repo: repo.path });
      this.announce();
      const sessions = await this.sidecar.request("listSessions", { repo: repo.path, status: true });
      repo.status = new Map(sessions.map((session) => [session.id, session.status]));
      this.announce();
    }
  }

  // A notification can overtake a list that was read before it, so it waits for that list.
  private inOrder(change: () => unknown): Promise<void> {
    this.queue = this.queue.then(() => reported(change)).then(this.announce);
    return this.queue;
  }

  private async load(): Promise<void> {
    const started = performance.now();
    const found = new Map<string, Repo>();
    const folders = vscode.workspace.workspaceFolders ?? [];
    for (const folder of folders.filter(({ uri }) => uri.scheme === "file")) {
      await reported(async () => {
        const repo = await this.loadRepo(folder.uri.fsPath);
        if (repo) found.set(repo.path, repo);
      });
    }
    this.all = [...found.values()];
    this.sidecar.log.info(`Listed ${count(this.sessions.length, "session")} in ${Math.round(performance.now() - started)} ms`);
    this.loaded.fire();
  }

  private async loadRepo(folder: string): Promise<Repo | undefined> {
    try {
      const [{ repo: path, files }, sessions] = await Promise.all([
        this.sidecar.request("showScript", { repo: folder }),
        this.sidecar.request("listSessions", { repo: folder }),
      ]);
      const known = this.all.find((repo) => repo.path === path);
      // A session whose record cannot be read has a name and nothing else.
      const byId = new Map(sessions.map((session) => [session.id || session.name, session]));
      return { status: new Map(), schedules: [], ...known, path, files, sessions: byId };
    } catch (error) {
      if (isFault(error, "not-a-repository")) return undefined;
      throw error;
    }
  }

  private async applySession(after: Session): Promise<void> {
    const before = this.sessions.find(({ id }) => id === after.id);
    const owners = this.all.filter((repo) => repo.path === after.repo || repo.sessions.has(after.id));
    for (const { sessions } of owners) {
      if (after.removed) sessions.delete(after.id);
      else sessions.set(after.id, after);
    }
    // It may have been made from another checkout of a repository that is open here.
    if (owners.length === 0) await this.load();
    this.transitions.fire({ before, after });
  }

  private applyReview(review: Review): void {
    const repo = this.all.find(({ path }) => path === review.repo);
    if (repo && !review.session) repo.files = review.files;
  }
}
